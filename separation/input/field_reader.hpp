// From a script's table to a field.
#pragma once

#include "separation/input/named_files.hpp"

namespace mws::survey {

/// `so_far` has the fields before it, whose tracers it may name.
Field field_from(const NamedValue& table, const Survey& so_far, const NamedFiles& files);

}  // namespace mws::survey
