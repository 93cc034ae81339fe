// One round of the search that grows a model. Its outcome follows from the model and the seed.
#pragma once

#include "separation/search/proposals.hpp"
#include "separation/search/survey_climb.hpp"

namespace mws::survey {

struct GrowthRound {
    const Evaluator& evaluator;
    const PeakFinder& finder;
    const Pulse& pulse;
    /// The first so many components are the user's, and stay.
    std::size_t given;
    std::size_t max_free;
    std::uint64_t seed;
    std::uint64_t number;
    /// The most evaluations that it may use. Within too few it uses none.
    std::uint64_t budget;
    /// If set, the model grows to so many streams whatever its BIC, and no further.
    std::optional<std::size_t> streams;
};

/// The model with one more component, or with one replaced where there is no room, if its BIC is
/// lower; otherwise `current`. Either way, with the round's evaluations. It may throw Halted.
Climbed grow_once(const GrowthRound& round, const Climbed& current);

/// Whether the budget allows a round.
bool affords_round(std::uint64_t budget);

}  // namespace mws::survey
