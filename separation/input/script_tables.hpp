// A survey as a script's tables. Python's objects take the same form, and so the same checks.
#pragma once

#include "separation/input/lua/named_value.hpp"
#include "separation/input/survey/survey_file.hpp"

namespace mws::survey {

/// Files are named from `folder`.
Survey survey_from(const NamedValue& globals, const std::filesystem::path& folder,
                   const Sources& sources);

/// The lines only put each table's keys in order.
ScriptValue tables_of(const Survey& survey, const std::filesystem::path& folder);

/// The entries of such a table that have keys.
std::vector<const std::pair<const std::string, ScriptValue>*> in_order(const ScriptValue& table);

}  // namespace mws::survey
