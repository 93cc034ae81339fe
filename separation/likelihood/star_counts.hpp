// How many stars each component puts into a survey, with and without its selection.
#pragma once

#include <vector>

#include "separation/likelihood/rate_model.hpp"

namespace mws::survey {

struct Tally {
    double stars = 0;
    /// d stars / d parameter, in the vector's order.
    Vector derivatives;
};

struct Tallies {
    Tally seen;
    /// The count if every star within the fields' magnitudes were detected.
    Tally corrected;
};

/// Each component's expected counts.
std::vector<Tallies> tally(const RateModel& rate_model, kernels::CpuBackend& cpu);

}  // namespace mws::survey
