// One round of each global strategy. A round's outcome follows from the state and the seed alone.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "separation/search/problem.hpp"

namespace mws {

/// A round with fewer evaluations than this for each polish runs fewer polishes.
inline constexpr std::uint64_t shortest_polish = 100;

struct Round {
    const Problem& problem;
    const Pulse& pulse;
    /// The first round tries it among the random vectors, unless it is null.
    const Vector* start;
    std::uint64_t seed;
    /// The most evaluations that the round may use.
    std::uint64_t budget;

    /// Rough ones. They end early if the pulse halts the work.
    [[nodiscard]] std::vector<Score> score(std::span<const Vector> vectors) const;
    /// As ThreadPool::for_each, until the pulse halts it. Says whether it got to the end.
    bool for_each(std::size_t count, const std::function<void(std::size_t)>& body) const;
    [[nodiscard]] bool admits_optimum(const Vector& vector, const Score& found) const;
};

// Each updates the state's population and evaluations. Within too small a budget it uses none.

void starts_round(const Round& round, SearchState& state);
void reseed_round(const Round& round, SearchState& state);
void evolution_round(const Round& round, SearchState& state);

}  // namespace mws
