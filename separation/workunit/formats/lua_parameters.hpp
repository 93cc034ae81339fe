// Lua parameter files and mwtao search files: from a script's globals to a model.
#pragma once

#include <string>

#include "separation/input/lua/script.hpp"

namespace mws {

ParameterFile parameters_from(const std::string& name, const ScriptResult& script,
                              const ModelOptions& options, const Warn& warn);

}  // namespace mws
