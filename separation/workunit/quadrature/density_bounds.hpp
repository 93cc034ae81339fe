// Bounds on a density in a box, for the planner. They follow from the geometry, because comparing a
// coarse rule with a finer one could miss a narrow stream with both.
#pragma once

#include <optional>

#include "kernels/density.hpp"
#include "separation/workunit/quadrature/box.hpp"

namespace mws {

// log_density encloses the natural logarithm of |density| over the box.
//
// needed_orders gives each axis's nodes, or `unresolvable`, for an error in the box's mean density
// of at most exp(log_error). It gives nothing if the density itself is below that.

Interval log_density(const kernels::Stream& stream, const Box& box);
std::optional<PerAxis> needed_orders(const kernels::Stream& stream, const Box& box,
                                     double log_error);

Interval log_density(const kernels::Background& background, const Box& box);
std::optional<PerAxis> needed_orders(const kernels::Background& background, const Box& box,
                                     double log_error);

}  // namespace mws
