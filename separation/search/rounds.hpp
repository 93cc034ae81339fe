// The strategies that keep a population of vectors for one table: reseed, starts and evolution.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "separation/search/search_model.hpp"

namespace mws {

/// The first round starts from the table's values. Throws InputError for another strategy.
StrategyRound population_strategy(Problem problem, const FitSettings& settings);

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

/// It updates the state's population and evaluations. Within too small a budget it uses none.
void evolution_round(const Round& round, SearchState& state);

}  // namespace mws
