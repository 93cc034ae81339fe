// Runs a parameter script within limits, and copies out what it sets.
#pragma once

#include <any>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "separation/input/parameter_file.hpp"

namespace mws {

namespace limits {
/// Of the processor, so that a suspended task or a busy machine does not count.
inline constexpr double script_seconds = 2;
inline constexpr std::size_t script_memory = std::size_t{16} << 20;
}  // namespace limits

struct ScriptValue {
    /// Lua's name for the type.
    std::string type;
    /// Also for a string that holds a number.
    std::optional<double> number;
    /// Where a table was made.
    int line = 0;
    /// A table's entries 1, 2, 3 and so on, and all its others.
    std::vector<ScriptValue> items;
    std::map<std::string, ScriptValue, std::less<>> fields;
    /// A string's first characters, or "true" or "false".
    std::string text;
    /// For the type "data", which no script makes: what stands in place of a file's name.
    std::any data;
};

struct ScriptResult {
    ScriptValue globals;
    /// defaultArgMapping took the first vector of a bundle.
    bool mapped_bundle = false;
    /// It sets no wedge, but fields or components.
    bool is_survey = false;
};

bool compiles_as_lua(std::string_view text);

/// Returns the globals of a workunit or a survey that the script set. Throws InputError.
ScriptResult run_script(const std::string& name, std::string_view text, const ModelOptions& options,
                        const Warn& warn);

}  // namespace mws
