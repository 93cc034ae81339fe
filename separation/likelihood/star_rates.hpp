// What is seen at single stars, from every point of their spread and with no lattice.
#pragma once

#include <span>
#include <vector>

#include "separation/likelihood/rate_model.hpp"

namespace mws::survey {

/// At [star * components + component]. It is quickest where neighbours follow one another.
std::vector<double> seen_at(const RateModel& rate_model, const Population& population,
                            std::span<const CountedStar> stars, const kernels::CpuPath& path);

}  // namespace mws::survey
