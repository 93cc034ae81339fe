// Climbs from one vector to the optimum above it, within the bounds.
#pragma once

#include <cstdint>

#include "separation/search/problem.hpp"

namespace mws {

struct PolishGoal {
    Accuracy accuracy = Accuracy::exact;
    std::uint64_t max_evaluations = 0;
    /// It ends when the natural log-likelihood gains less than this over several evaluations,
    double least_gain = 0;
    /// or gains too slowly to reach this search_likelihood.
    double worthwhile = failed_likelihood;
    /// The Fisher matrix is renewed after no fewer steps. A workunit's costs two gradients.
    int steps_to_renew = 2;
};

struct Polished {
    /// The best vector that the objective admits. It is unusable if there was none.
    Candidate best;
    Score score;
    std::uint64_t evaluations = 0;
};

/// If the pulse halts it, it returns what it has.
Polished polish(const Problem& problem, const Vector& start, const PolishGoal& goal,
                const Pulse& pulse);

}  // namespace mws
