#include "separation/fit/rounds.hpp"

#include <algorithm>
#include <functional>

#include "separation/fit/moves.hpp"
#include "separation/fit/polish.hpp"

namespace mws {
namespace {

/// Polishes in a round. It is fixed so that the result does not depend on the number of threads.
constexpr std::size_t round_width = 16;
constexpr std::uint64_t longest_polish = 400;
/// A round with less than this for each polish runs fewer.
constexpr std::uint64_t shortest_polish = 100;
/// Vectors scored for each one that is polished. On a device they are nearly free.
constexpr std::uint64_t cpu_variants = 16;
constexpr std::uint64_t device_variants = 128;
constexpr std::size_t kept_optima = 8;

// In natural log-likelihood.
/// Optima closer than this count as one.
constexpr double same_optimum = 0.5;
/// A polish goes on while it may end within this of its parent.
constexpr double parent_margin = 3;
/// As PolishGoal::least_gain.
constexpr double rough_gain = 0.1;

void keep_best_distinct(std::vector<Candidate>& population, double log_scale) {
    std::ranges::stable_sort(population, std::greater{}, &Candidate::search_likelihood);
    std::vector<Candidate> kept;
    for (Candidate& candidate : population) {
        if (candidate.usable() && kept.size() < kept_optima &&
            (kept.empty() ||
             (kept.back().search_likelihood - candidate.search_likelihood) * log_scale >
                 same_optimum)) {
            kept.push_back(std::move(candidate));
        }
    }
    population = std::move(kept);
}

/// Leaves each proposal with its likeliest vector. All are scored together, which suits a device.
void screen(const Round& round, std::vector<Proposal>& proposals, SearchState& state) {
    std::vector<Vector> vectors;
    for (const Proposal& proposal : proposals) {
        vectors.insert(vectors.end(), proposal.vectors.begin(), proposal.vectors.end());
    }
    std::vector<Result> results = round.score(vectors);
    state.evaluations += results.size();
    results.resize(vectors.size());
    std::span<const Result> rest = results;
    for (Proposal& proposal : proposals) {
        const auto own = rest.first(proposal.vectors.size());
        rest = rest.subspan(own.size());
        const auto best = std::ranges::max_element(own, {}, &Result::search_likelihood);
        proposal.vectors = {proposal.vectors[best - own.begin()]};
    }
}

using Propose = std::function<Proposal(std::size_t task, std::size_t variants, Random& random)>;

void polish_proposals(const Round& round, SearchState& state, const Propose& propose) {
    const Objective& objective = round.objective;
    const std::size_t width =
        std::clamp<std::uint64_t>(round.budget / shortest_polish, 1, round_width);
    const std::uint64_t share = round.budget / width;
    const std::size_t variants = std::min<std::uint64_t>(
        objective.evaluator().settings().device ? device_variants : cpu_variants, share / 4);
    if (variants == 0) {
        return;
    }
    std::vector<Proposal> proposals;
    for (std::size_t task = 0; task < width; ++task) {
        Random random(round.seed, state.rounds, task);
        proposals.push_back(propose(task, variants, random));
    }
    screen(round, proposals, state);

    std::vector<Polished> outcomes(width);
    round.supervisor.for_each(width, [&](std::size_t task) {
        const PolishGoal goal{
            .tolerance = search_tolerance,
            .max_evaluations = std::min(longest_polish, share - variants),
            .least_gain = rough_gain,
            .worthwhile = proposals[task].parent - parent_margin / objective.log_scale()};
        Polished& outcome = outcomes[task];
        outcome = polish(objective, proposals[task].vectors.front(), goal, round.supervisor);
        if (outcome.best.usable() &&
            !objective.admits(outcome.best.vector, outcome.result, visibility::kept)) {
            outcome.best = {};
        }
    });
    for (Polished& outcome : outcomes) {
        state.evaluations += outcome.evaluations;
        state.population.push_back(std::move(outcome.best));
    }
    keep_best_distinct(state.population, objective.log_scale());
}

}  // namespace

std::vector<Result> Round::score(std::span<const Vector> vectors) const {
    const Evaluator& evaluator = objective.evaluator();
    std::vector<Result> results;
    while (results.size() < vectors.size() && supervisor.proceed()) {
        const auto rest = vectors.subspan(results.size());
        for (Result& result :
             evaluator.evaluate_many(rest.first(std::min(rest.size(), evaluator.batch_size())),
                                     {false, search_tolerance})) {
            results.push_back(std::move(result));
        }
    }
    return results;
}

void starts_round(const Round& round, SearchState& state) {
    const double best =
        state.population.empty() ? failed_likelihood : state.population.front().search_likelihood;
    polish_proposals(round, state, [&](std::size_t task, std::size_t variants, Random& random) {
        if (state.rounds == 0 && task == 0) {
            return Proposal{{round.start}};
        }
        Proposal proposal{.parent = best};
        while (proposal.vectors.size() < variants) {
            proposal.vectors.push_back(random_vector(round.objective, random));
        }
        return proposal;
    });
}

void reseed_round(const Round& round, SearchState& state) {
    if (state.population.empty() || round.objective.free_values().back() < background_values) {
        starts_round(round, state);
        return;
    }
    polish_proposals(round, state, [&](std::size_t, std::size_t variants, Random& random) {
        return reseeded(round.objective, state.population, variants, random);
    });
}

}  // namespace mws
