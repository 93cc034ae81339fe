// From a script's table to a footprint.
#pragma once

#include "separation/input/named_files.hpp"

namespace mws::survey {

Footprint footprint_from(const NamedValue& table, const NamedFiles& files);

/// Rows of a longitude, a latitude and, for circles, a radius. If a table's titles name its frame,
/// they are Galactic, and titled l and b.
Shared<Rows> places_from(const NamedValue& given, bool circles, const NamedFiles& files);

}  // namespace mws::survey
