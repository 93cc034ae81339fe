// The convolved density at single stars, summed over every node of the luminosity function.
#pragma once

#include <span>
#include <vector>

#include "separation/likelihood/rate_model.hpp"

namespace mws::survey {

/// The result is indexed [star * components + component]. Stars sorted by position run fastest.
std::vector<double> seen_at(const RateModel& rate_model, const Population& population,
                            std::span<const CountedStar> stars, const kernels::CpuPath& path);

}  // namespace mws::survey
