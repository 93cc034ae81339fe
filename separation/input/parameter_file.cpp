#include "separation/input/parameter_file.hpp"

#include <fmt/core.h>

#include "separation/input/lua_parameters.hpp"
#include "separation/input/lua_script.hpp"
#include "separation/input/row_reader.hpp"
#include "separation/input/text_parameters.hpp"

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

}  // namespace

ParameterFile read_parameter_file(const std::filesystem::path& path, const ModelOptions& options,
                                  const Warn& warn) {
    const std::string name = path.string();
    const std::string text = parameter_text(path);
    // A script may quote the text format in a comment.
    ParameterFile file = has_text_keys(text) && !compiles_as_lua(text)
                             ? parse_text_parameters(name, text, options, warn)
                             : parse_lua_parameters(name, text, options, warn);
    file.model.modfit = options.modfit;
    file.model.newbg = options.newbg;
    if (const Fault fault = structure_fault(file.model)) {
        refuse_input(name, 0, *fault);
    }
    warn_of_other_flags(name, text, flags_of(file.model), warn);
    return file;
}

}  // namespace mws
