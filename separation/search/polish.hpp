// Climbs from one vector to the optimum above it, within the bounds.
#pragma once

#include <cstdint>
#include <functional>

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
    /// The value of the first vector that was admitted.
    double first_value = failed_likelihood;
};

/// If the pulse halts it, it returns what it has.
Polished polish(const Problem& problem, const Vector& start, const PolishGoal& goal,
                const Pulse& pulse);

/// The problem with scales that suit that vector. It may throw Halted.
using ProblemAt = std::function<Problem(const Vector& vector)>;

/// A climb is one polish after another, each with fresh scales, which takes it further along a
/// curved valley.
struct ClimbGoal {
    PolishGoal polish;
    /// The climb has settled when a whole polish gains less than this in ln L.
    double settled_gain = 0;
    std::uint64_t max_polishes = 1;
};

struct Climbed {
    Vector vector;
    /// It has failed if no vector was admitted.
    Score score;
    bool settled = false;
    std::uint64_t evaluations = 0;
};

/// Goes on from `climbed`, whose score may be unknown, for at most `budget` evaluations. If the
/// pulse halts it, it returns what it has.
Climbed climb(const ProblemAt& problem_at, Climbed climbed, const ClimbGoal& goal,
              std::uint64_t budget, const Pulse& pulse);

}  // namespace mws
