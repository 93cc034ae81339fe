#pragma once

#include <fmt/format.h>

#include <string>

#include "separation/input/parameter_file.hpp"

namespace mws {

/// What the file called `name` implies, unless --model overrides that, which gets a warning.
inline Generation choose_generation(const std::string& name, Generation implied,
                                    const ModelOptions& options, const Warn& warn) {
    const Generation chosen = options.generation.value_or(implied);
    if (chosen != implied) {
        warn(fmt::format("{}: this is a {} file; as {}, its background weight is read as {}", name,
                         name_of(implied), name_of(chosen),
                         chosen == Generation::disk ? "the halo fraction h" : "the log weight e0"));
    }
    return chosen;
}

}  // namespace mws
