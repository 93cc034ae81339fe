// A survey as a script's tables. Python's objects take the same form, and so the same checks.
#pragma once

#include "separation/input/lua/named_value.hpp"
#include "separation/input/survey/survey_file.hpp"

namespace mws::survey {

/// Files are named from `folder`.
Survey survey_from(const NamedValue& globals, const std::filesystem::path& folder,
                   const Sources& sources);

/// The lines only put each table's keys in order. Maps and tables stand in it as data.
ScriptValue tables_of(const Survey& survey, const std::filesystem::path& folder);

/// The entries of such a table that have keys.
std::vector<const std::pair<const std::string, ScriptValue>*> in_order(const ScriptValue& table);

/// Gets a label and the plain text of a map or a table. It writes them, and returns the file's
/// path.
using WriteTable = std::function<std::string(const std::string& label, std::string text)>;
/// Like the public one, but `write` gets the maps and tables that have no file, or else `all`.
std::string format_survey_file(const Survey& survey, const std::filesystem::path& folder,
                               const WriteTable& write, bool all);

// These make a script's values.

inline ScriptValue lua(double number) { return {"number", number}; }
inline ScriptValue lua(const std::string& text) { return {.type = "string", .text = text}; }
inline ScriptValue lua_truth(bool truth) {
    return {.type = "boolean", .text = truth ? "true" : "false"};
}
template <class Content>
ScriptValue lua(const Shared<Content>& shared) {
    return {.type = "data", .data = shared};
}
ScriptValue lua(const Frame& frame);

template <class... Items>
ScriptValue lua_list(const Items&... items) {
    return {.type = "table", .items = {lua(items)...}};
}

/// Adds an entry after the others.
void set(ScriptValue& table, const std::string& key, ScriptValue value);

}  // namespace mws::survey
