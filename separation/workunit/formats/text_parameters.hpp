// The text format of parameter files: lines of `key: values`.
#pragma once

#include <string>
#include <string_view>

#include "separation/input/parameter_file.hpp"

namespace mws {

// In both, every line of `text` ends in LF.

/// Whether some line starts with one of the format's keys and a colon.
bool has_text_keys(std::string_view text);

ParameterFile parse_text_parameters(const std::string& name, std::string_view text,
                                    const ModelOptions& options, const Warn& warn);

}  // namespace mws
