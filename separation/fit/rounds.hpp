// One round of each global strategy. A round's outcome follows from the state and the seed alone.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "separation/fit/objective.hpp"
#include "separation/fit/search_state.hpp"
#include "separation/fit/supervisor.hpp"

namespace mws {

struct Round {
    const Objective& objective;
    Supervisor& supervisor;
    /// The first round tries it among the random vectors.
    const Vector& start;
    std::uint64_t seed;
    /// The most evaluations that the round may use.
    std::uint64_t budget;

    /// At the search's tolerance, and on the device if there is one. The results end early if the
    /// supervisor stops the work.
    [[nodiscard]] std::vector<Result> score(std::span<const Vector> vectors) const;
};

// Each updates the state's population and evaluations. Within too small a budget it uses none.

void starts_round(const Round& round, SearchState& state);
void reseed_round(const Round& round, SearchState& state);
void evolution_round(const Round& round, SearchState& state);

}  // namespace mws
