// How many stars each component puts into a survey, with and without its selection.
#pragma once

#include <vector>

#include "separation/likelihood/rate_model.hpp"

namespace mws::survey {

class ClumpTerm;

struct Tally {
    double stars = 0;
    /// d stars / d parameter, in the vector's order.
    Vector derivatives;
    /// What it has beside that of the parameters.
    double variance = 0;
};

struct Tallies {
    Tally seen;
    /// The count if every star within the fields' magnitudes were detected.
    Tally corrected;
};

/// Each component's expected counts.
std::vector<Tallies> tally(const RateModel& rate_model, kernels::CpuBackend& cpu);

/// Turns those into the counts with the fitted clumps. The clumps make up for a change of the whole
/// model, so a parameter changes only each component's share of a patch's stars.
void apply_clumps(const ClumpTerm& term, std::vector<Tallies>& tallies);

}  // namespace mws::survey
