// A model to start from, made from a table of stars alone.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "common/error.hpp"
#include "common/pulse.hpp"
#include "separation/model/survey/survey.hpp"

namespace mws {

struct Starter {
    /// The text of a workunit's parameter file, or of a survey file.
    std::string model;
    /// The text of the table that a survey with a mask names, as pixel_file_beside does.
    std::string pixels;
    /// For people: what was found.
    std::string summary;
};

std::filesystem::path pixel_file_beside(const std::filesystem::path& model);

/// For a file at `model`. It is a workunit's if that can read the stars, and they fill one stripe.
/// `columns` are the program's --columns. Without a tracer the stars are turnoff stars. Throws
/// InputError.
Starter starter_for(const std::filesystem::path& stars, const std::filesystem::path& model,
                    const std::vector<std::string>& columns,
                    const std::optional<survey::Tracer>& tracer, const Warn& warn,
                    const Pulse& pulse);

}  // namespace mws
