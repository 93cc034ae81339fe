// A survey file's tables as Python's dictionaries and lists, and its maps and tables as `Data`.
#pragma once

#include "python/binding/binding.hpp"
#include "separation/input/named_files.hpp"

namespace mws::python {

/// The maps and tables that a survey and those made from it have read.
struct KnownFiles {
    decltype(survey::Sources::known) files =
        std::make_shared<decltype(survey::Sources::known)::element_type>();
    /// Those that were opened.
    std::vector<std::filesystem::path> paths;
};

ScriptValue script_value_of(nb::handle given);
/// A value with keys has its number under "value".
nb::object python_value_of(const ScriptValue& value);

/// From a milkyway_separation._tables.Columns, which must outlive it.
std::unique_ptr<Table> python_table(nb::handle columns);

void bind_script_values(nb::module_& module);

}  // namespace mws::python
