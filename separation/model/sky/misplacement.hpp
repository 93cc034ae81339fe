// Whether a footprint was meant in another frame, pixel order or nside.
#pragma once

#include <span>

#include "separation/model/sky/region.hpp"

namespace mws::survey {

/// If the field's stars fill its footprint when that is read in another way, a sentence that says
/// how. `region` is the field's. `stars` may hold those of other fields too.
Fault misplacement(const Survey& survey, std::size_t field, const Region& region,
                   std::span<const ObservedStar> stars);

}  // namespace mws::survey
