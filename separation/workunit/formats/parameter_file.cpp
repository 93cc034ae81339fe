#include "separation/input/parameter_file.hpp"

#include <fmt/format.h>

#include "separation/input/script_tables.hpp"
#include "separation/input/tables/row_reader.hpp"
#include "separation/workunit/formats/lua_parameters.hpp"
#include "separation/workunit/formats/text_parameters.hpp"

namespace mws {
namespace {

/// With LF after every line.
std::string parameter_text(const std::filesystem::path& path) {
    RowReader rows(path);
    std::string text;
    while (rows.next_line()) {
        text.append(rows.text()).push_back('\n');
        if (text.size() > limits::parameter_bytes) {
            refuse_input(rows.name(), 0,
                         fmt::format("is over the limit of {} bytes for a parameter file",
                                     limits::parameter_bytes));
        }
    }
    if (text.find_first_not_of(" \t\n") == std::string::npos) {
        refuse_input(rows.name(), 0, "the parameter file is empty");
    }
    return text;
}

void warn_of_other_flags(const std::string& name, std::string_view text, ModelFlags flags,
                         const Warn& warn) {
    if (const std::size_t at = text.rfind(flags_remark); at != std::string_view::npos) {
        text.remove_prefix(at + flags_remark.size());
        // A spreadsheet may have added separators.
        text = trimmed(text.substr(0, text.find_first_of(",;\"\n")));
        if (text != name_of(flags)) {
            warn(fmt::format("{}: it was written for use with {}, but is used with {}", name,
                             excerpt(text), excerpt(name_of(flags))));
        }
    }
}

/// Returns the script's globals, if they are a survey's.
std::variant<ParameterFile, ScriptValue> read_either(const std::filesystem::path& path,
                                                     const ModelOptions& options,
                                                     const Warn& warn) {
    const std::string name = path.string();
    const std::string text = parameter_text(path);
    ParameterFile file;
    // A script may quote the text format in a comment.
    if (has_text_keys(text) && !compiles_as_lua(text)) {
        file = parse_text_parameters(name, text, options, warn);
    } else if (ScriptResult script = run_script(name, text, options, warn); script.is_survey) {
        return std::move(script.globals);
    } else {
        file = parameters_from(name, script, options, warn);
    }
    file.model.modfit = options.modfit;
    file.model.newbg = options.newbg;
    if (const Fault fault = structure_fault(file.model)) {
        refuse_input(name, 0, *fault);
    }
    warn_of_other_flags(name, text, flags_of(file.model), warn);
    return file;
}

}  // namespace

ParameterFile read_parameter_file(const std::filesystem::path& path, const ModelOptions& options,
                                  const Warn& warn) {
    auto either = read_either(path, options, warn);
    if (!std::holds_alternative<ParameterFile>(either)) {
        refuse_input(path.string(), 0,
                     "this is a survey, and a workunit's parameter file is needed");
    }
    return std::get<ParameterFile>(std::move(either));
}

ModelFile read_model_file(const std::filesystem::path& path, const ModelOptions& options,
                          const Warn& warn, const survey::Sources& sources) {
    const std::filesystem::path found = sources.resolve(path.string());
    auto either = read_either(found, options, warn);
    if (auto* const file = std::get_if<ParameterFile>(&either)) {
        return std::move(*file);
    }
    return survey::survey_from({found.string(), "", std::get<ScriptValue>(either)},
                               path.parent_path(), sources);
}

}  // namespace mws
