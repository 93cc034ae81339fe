// Fast quadrature: the grid's sum without visiting the grid. See docs/fast-quadrature.md.
#pragma once

#include "kernels/backend.hpp"
#include "separation/workunit/quadrature/grid.hpp"

namespace mws {

/// Lists patches whose sum of `density` is the whole grid's within about `tolerance`, relative.
/// They never hold more points than the grid, and with a tolerance of 0 they are the grid.
void plan_sum(const kernels::StripeFrame& frame, const Grid& grid, const kernels::Density& density,
              double tolerance, const kernels::PatchSink& sink);

}  // namespace mws
