// What the planner must know of a density in a box. All of it follows from the geometry: comparing
// a coarse rule with a finer one could miss a narrow stream with both.
#pragma once

#include "kernels/density.hpp"
#include "separation/quadrature/box.hpp"

namespace mws {

/// What each axis of a box needs.
struct Demand {
    /// Nodes, or `unresolvable`.
    PerAxis orders{};
    /// How much the density's argument changes along it. The planner halves the largest first.
    PerAxis extents{};
};

// log_density encloses the natural logarithm of |density| over the box. `demand` is for an error in
// the box's mean density of at most exp(log_error).

Interval log_density(const kernels::Stream& stream, const Box& box);
Demand demand(const kernels::Stream& stream, const Box& box, double log_error);

Interval log_density(const kernels::Background& background, const Box& box);
Demand demand(const kernels::Background& background, const Box& box, double log_error);

}  // namespace mws
