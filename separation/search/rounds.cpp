#include "separation/search/rounds.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "separation/search/moves.hpp"
#include "separation/search/polish.hpp"

namespace mws {
namespace {

/// A round with fewer evaluations than this for each polish runs fewer polishes.
constexpr std::uint64_t shortest_polish = 100;
constexpr std::uint64_t longest_polish = 400;
constexpr std::size_t kept_optima = 12;
/// In the logarithms of a weight and of a width.
constexpr double kindred = 0.25;
/// Of the polishes that `reseed` starts afresh, for optima that share nothing with those it has.
constexpr double fresh_share = 0.12;

// In natural log-likelihood.
/// A round that gains this much renews the patience of the search.
constexpr double notable_gain = 0.5;
/// Optima closer than this count as one.
constexpr double same_optimum = 0.5;
/// A polish goes on while it may end within this of an optimum that is kept.
constexpr double kept_margin = 3;
/// As PolishGoal::least_gain.
constexpr double rough_gain = 0.1;

double best_in(const SearchState& state) {
    return state.population.empty() ? failed_likelihood
                                    : state.population.front().search_likelihood;
}

/// Whether each component of one has about the weight and width of a component of the other, as
/// the twins of an optimum have.
bool are_kin(const Vector& one, const Vector& other, const ParameterTable& table) {
    const std::vector<ComponentRows> components = replaceable_components(table);
    const auto are_alike = [&](const ComponentRows& own, const ComponentRows& match) {
        if (own.roles != match.roles) {
            return false;
        }
        const auto gap = [&](Role role, auto scale) {
            return own.find(role)
                       ? std::abs(scale(one[*own.find(role)]) - scale(other[*match.find(role)]))
                       : 0;
        };
        return gap(Role::weight, std::identity{}) < kindred &&
               gap(Role::width, [](double width) { return std::log(std::abs(width)); }) < kindred;
    };
    return std::ranges::all_of(components, [&](const ComponentRows& own) {
        return std::ranges::any_of(
            components, [&](const ComponentRows& match) { return are_alike(own, match); });
    });
}

/// Twins would soon fill the population, and leave nothing new to combine.
void keep_best_distinct(std::vector<Candidate>& population, const Problem& problem) {
    std::ranges::stable_sort(population, std::greater{}, &Candidate::search_likelihood);
    std::vector<Candidate> kept;
    for (Candidate& candidate : population) {
        const auto is_kin = [&](const Candidate& other) {
            return are_kin(candidate.vector, other.vector, problem.table());
        };
        if (candidate.usable() && kept.size() < kept_optima &&
            (kept.empty() ||
             ((kept.back().search_likelihood - candidate.search_likelihood) * problem.log_scale() >
                  same_optimum &&
              std::ranges::none_of(kept, is_kin)))) {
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
    std::vector<Score> results = round.score(vectors);
    state.evaluations += results.size();
    results.resize(vectors.size());
    std::span<const Score> rest = results;
    for (Proposal& proposal : proposals) {
        const auto own = rest.first(proposal.vectors.size());
        rest = rest.subspan(own.size());
        const auto best = std::ranges::max_element(own, {}, &Score::value);
        proposal.vectors = {proposal.vectors[best - own.begin()]};
    }
}

/// An optimiser finds a rough score's errors too, so none takes the lead without an exact one.
void confirm_leaders(const Round& round, std::vector<Polished>& outcomes, SearchState& state) {
    std::ranges::stable_sort(outcomes, std::greater{}, [](const Polished& outcome) {
        return outcome.best.search_likelihood;
    });
    double lead = best_in(state);
    for (Polished& outcome : outcomes) {
        double& value = outcome.best.search_likelihood;
        if ((value - lead) * round.problem.log_scale() > rough_gain && unless_halted([&] {
                value =
                    round.problem.values({&outcome.best.vector, 1}, Accuracy::exact, round.pulse)
                        .front()
                        .value;
            })) {
            ++state.evaluations;
        } else if (lead > failed_likelihood) {
            value = std::min(value, lead);
        }
        lead = std::max(lead, value);
    }
}

std::vector<Vector> random_vectors(const ParameterTable& table, std::size_t count, Random& random) {
    std::vector<Vector> vectors(count);
    std::ranges::generate(vectors, [&] { return random_vector(table, random); });
    return vectors;
}

using Propose = std::function<Proposal(std::size_t task, std::size_t variants, Random& random)>;

void polish_proposals(const Round& round, SearchState& state, const Propose& propose) {
    const Problem& problem = round.problem;
    const std::size_t width =
        std::clamp<std::uint64_t>(round.budget / shortest_polish, 1, problem.resources().width);
    const std::uint64_t share = round.budget / width;
    const std::size_t variants = std::min<std::uint64_t>(problem.resources().draws, share / 4);
    if (variants == 0) {
        return;
    }
    std::vector<Proposal> proposals(width);
    if (!round.for_each(width, [&](std::size_t task) {
            Random random(round.seed, state.rounds, task);
            proposals[task] = propose(task, variants, random);
        })) {
        return;
    }
    screen(round, proposals, state);

    const double worst_kept =
        state.population.empty() ? failed_likelihood : state.population.back().search_likelihood;
    std::vector<Polished> outcomes(width);
    round.for_each(width, [&](std::size_t task) {
        const PolishGoal goal{
            .accuracy = Accuracy::rough,
            .max_evaluations = std::min(longest_polish, share - suggested_variants * variants - 1),
            .least_gain = rough_gain,
            .worthwhile =
                std::min(proposals[task].parent, worst_kept) - kept_margin / problem.log_scale()};
        Polished& outcome = outcomes[task];
        outcome = polish(problem, proposals[task].vectors.front(), goal, round.pulse);
        if (!round.admits_optimum(outcome.best.vector, outcome.score)) {
            outcome.best = {};
        }
    });
    confirm_leaders(round, outcomes, state);
    for (Polished& outcome : outcomes) {
        state.evaluations += outcome.evaluations;
        state.population.push_back(std::move(outcome.best));
    }
    keep_best_distinct(state.population, problem);
}

void starts_round(const Round& round, SearchState& state) {
    const double best = best_in(state);
    polish_proposals(round, state, [&](std::size_t task, std::size_t variants, Random& random) {
        if (state.rounds == 0 && task == 0 && round.start != nullptr) {
            return Proposal{{*round.start}};
        }
        return Proposal{random_vectors(round.problem.table(), variants, random), best};
    });
}

void reseed_round(const Round& round, SearchState& state) {
    if (state.population.empty() || replaceable_components(round.problem.table()).empty()) {
        starts_round(round, state);
        return;
    }
    polish_proposals(round, state, [&](std::size_t, std::size_t variants, Random& random) {
        if (random.chance(fresh_share)) {
            return Proposal{random_vectors(round.problem.table(), variants, random),
                            state.population.back().search_likelihood};
        }
        return reseeded(round.problem, state.population, variants, random, round.pulse);
    });
}

}  // namespace

std::vector<Score> Round::score(std::span<const Vector> vectors) const {
    std::vector<Score> scores;
    unless_halted([&] {
        while (scores.size() < vectors.size()) {
            const auto rest = vectors.subspan(scores.size());
            const auto batch = rest.first(std::min(rest.size(), problem.resources().batch));
            std::ranges::move(problem.values(batch, Accuracy::rough, pulse),
                              std::back_inserter(scores));
        }
    });
    return scores;
}

bool Round::for_each(std::size_t count, const std::function<void(std::size_t)>& body) const {
    return unless_halted([&] { problem.resources().pool.for_each(count, body, pulse); });
}

bool Round::admits_optimum(const Vector& vector, const Score& found) const {
    // With no pulse, or a halt would lose the polishes that it cut short. The vector has been
    // scored, so this takes no longer than that did.
    return problem.objection(vector, found, Admission::optimum, {}).empty();
}

StrategyRound population_strategy(Problem problem, const FitSettings& settings) {
    if (settings.strategy == Strategy::grow) {
        throw InputError("the strategy 'grow' is for surveys");
    }
    const auto run = settings.strategy == Strategy::reseed   ? reseed_round
                     : settings.strategy == Strategy::starts ? starts_round
                                                             : evolution_round;
    return [own = std::move(problem), run, seed = settings.seed, try_start = settings.try_start](
               SearchState& state, std::uint64_t budget, const Pulse& pulse) {
        const Vector start = column(own.table(), &Parameter::value);
        const double before = best_in(state);
        const std::uint64_t evaluations = state.evaluations;
        run({own, pulse, try_start ? &start : nullptr, seed, budget}, state);
        if (state.evaluations == evaluations) {
            return RoundOutcome::unaffordable;
        }
        if ((best_in(state) - before) * own.log_scale() > notable_gain) {
            return RoundOutcome::gained;
        }
        return budget >= own.resources().width * shortest_polish ? RoundOutcome::barren
                                                                 : RoundOutcome::narrowed;
    };
}

}  // namespace mws
