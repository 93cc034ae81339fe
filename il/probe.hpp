#pragma once

#include "il/integrator.hpp"

namespace mws::il {

/// The relative difference from the CPU up to which a kernel is trusted.
inline constexpr double probe_tolerance = 1e-12;

/// Runs a small case of that shape, in which every component counts, and returns its largest
/// relative difference from `reference`. That is infinite if a result is not a number.
double probe(const Runner& runner, const Shape& shape, kernels::Backend& reference);

}  // namespace mws::il
