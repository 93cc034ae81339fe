// How many stars each component puts into a survey, with and without its selection.
#pragma once

#include <vector>

#include "separation/likelihood/rate_model.hpp"

namespace mws::survey {

struct Tally {
    double stars = 0;
    /// By each value of the vector.
    Vector derivatives;
};

struct Tallies {
    Tally seen;
    /// If every star within the fields' magnitudes were detected.
    Tally corrected;
};

/// By component.
std::vector<Tallies> tally(const RateModel& rate_model, kernels::CpuBackend& cpu);

}  // namespace mws::survey
