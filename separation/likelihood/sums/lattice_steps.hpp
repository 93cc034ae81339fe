// The sum over the stars that stand on the lattice, and the integral on the same nodes. The two
// share their errors of interpolation, which then cancel in ln L.
#pragma once

#include "separation/likelihood/sums/integral_steps.hpp"

namespace mws::survey {

/// Adds the steps of that branch and those within it. It returns what their total lacks of
/// Σ ln(seen), since each logarithm is taken of a number near 1.
double add_lattice_steps(Beams& beams, const TracerPlan& plan, std::size_t root,
                         const Selections& selections, const Demand& demand, Wanted wanted);

}  // namespace mws::survey
