// Lua parameter files and mwtao search files: from a script's globals to a model.
#pragma once

#include <string>
#include <string_view>

#include "separation/input/parameter_file.hpp"

namespace mws {

ParameterFile parse_lua_parameters(const std::string& name, std::string_view text,
                                   const ModelOptions& options, const Warn& warn);

}  // namespace mws
