// The sum over every cell, in steps that can be interrupted and resumed.
#pragma once

#include <cstdint>
#include <deque>

#include "kernels/backend.hpp"
#include "separation/quadrature/grid_progress.hpp"
#include "separation/workunit/quadrature/grid.hpp"

namespace mws {

std::uint64_t count_strips(const std::deque<Grid>& grids);

/// The fraction of the grid's points that has been summed.
double fraction_summed(const std::deque<Grid>& grids, const GridProgress& progress);

/// Adds up to `strips` more, one by one and in order, so that no total depends on where the steps
/// fall. Throws InputError if the progress is another workunit's.
void sum_more_strips(kernels::Backend& backend, const kernels::StripeFrame& frame,
                     const std::deque<Grid>& grids, const kernels::Densities& densities,
                     std::uint64_t strips, GridProgress& progress);

}  // namespace mws
