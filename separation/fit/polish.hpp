// Climbs from one vector to the optimum above it, within the bounds.
#pragma once

#include <cstdint>

#include "separation/fit/objective.hpp"
#include "separation/fit/search_state.hpp"
#include "separation/fit/supervisor.hpp"

namespace mws {

struct PolishGoal {
    double tolerance = exact_tolerance;
    std::uint64_t max_evaluations = 0;
    /// It ends when the natural log-likelihood gains less than this over several evaluations,
    double least_gain = 0;
    /// or gains too slowly to reach this search_likelihood.
    double worthwhile = failed_likelihood;
};

struct Polished {
    /// The best vector that the objective admits. It is unusable if there was none.
    Candidate best;
    Result result;
    std::uint64_t evaluations = 0;
};

Polished polish(const Objective& objective, const Vector& start, const PolishGoal& goal,
                Supervisor& supervisor);

}  // namespace mws
