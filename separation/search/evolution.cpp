// Differential evolution: each member moves towards one of the best, plus the difference of two
// others, and the move stands if it gains.
#include <algorithm>
#include <cmath>
#include <functional>

#include "separation/search/moves.hpp"
#include "separation/search/rounds.hpp"
#include "separation/search/symmetry.hpp"

namespace mws {
namespace {

constexpr std::size_t members = 200;
constexpr std::size_t leaders = members / 10;
constexpr std::uint64_t generations_in_round = 20;
constexpr double crossover_rate = 0.9;

Vector trial_for(const Vector& member, std::span<const Candidate> population,
                 const Problem& problem, Random& random) {
    const Vector& leader = population[random.below(std::min(leaders, population.size()))].vector;
    const Vector& from = population[random.below(population.size())].vector;
    const Vector& to = population[random.below(population.size())].vector;
    const double stride = random.uniform(0.3, 0.9);
    Vector trial = member;
    for (const std::size_t index : problem.free_rows()) {
        if (!random.chance(crossover_rate)) {
            continue;
        }
        const Parameter& row = problem.table()[index];
        const Warp& warp = row.warp;
        const auto at = [&](const Vector& vector) { return warp.coordinate(vector[index]); };
        const double value =
            warp.value(at(member) + stride * (at(leader) - at(member) + at(to) - at(from)));
        const double edge = row.wraps ? value : std::clamp(value, row.bound.min, row.bound.max);
        // Half-way to a bound, so that the members do not pile up on it.
        trial[index] = edge == value ? value : (member[index] + edge) / 2;
    }
    return canonical(std::move(trial), problem.table());
}

/// Each trial takes its member's place if it is better.
void compete(const Round& round, const std::vector<Vector>& trials, SearchState& state) {
    const std::vector<Score> results = round.score(trials);
    state.evaluations += results.size();
    round.for_each(results.size(), [&](std::size_t index) {
        Candidate& member = state.population[index];
        if (results[index].value > member.search_likelihood &&
            round.admits_optimum(trials[index], results[index])) {
            member = {trials[index], results[index].value};
        }
    });
    std::ranges::stable_sort(state.population, std::greater{}, &Candidate::search_likelihood);
}

}  // namespace

void evolution_round(const Round& round, SearchState& state) {
    const std::uint64_t generations = std::min(generations_in_round, round.budget / members);
    for (std::uint64_t generation = 0; generation < generations && unless_halted(round.pulse);
         ++generation) {
        Random random(round.seed, state.rounds, generation);
        std::vector<Vector> trials;
        trials.reserve(members);
        for (const Candidate& member : state.population) {
            trials.push_back(trial_for(member.vector, state.population, round.problem, random));
        }
        while (trials.size() < members) {
            trials.push_back(canonical(trials.empty() && round.start != nullptr
                                           ? *round.start
                                           : random_vector(round.problem.table(), random),
                                       round.problem.table()));
            state.population.push_back({trials.back()});
        }
        compete(round, trials, state);
    }
}

}  // namespace mws
