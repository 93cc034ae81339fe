#include "separation/search/fitter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>
#include <utility>

#include "separation/search/clock.hpp"
#include "separation/search/moves.hpp"
#include "separation/search/polish.hpp"
#include "separation/search/rounds.hpp"
#include "separation/search/symmetry.hpp"

namespace mws {
namespace {

struct StrategyEntry {
    Strategy strategy;
    std::string_view name;
    void (*round)(const Round&, SearchState&);
};

constexpr std::array<StrategyEntry, 5> strategies{
    {{Strategy::reseed, "reseed", reseed_round},
     {Strategy::starts, "starts", starts_round},
     {Strategy::evolution, "evolution", evolution_round},
     {Strategy::local, "local", nullptr},
     {Strategy::grow, "grow", nullptr}}};

const StrategyEntry& entry_of(Strategy strategy) {
    return *std::ranges::find(strategies, strategy, &StrategyEntry::strategy);
}

/// In natural log-likelihood: the gain that renews a search's patience, and that at which the
/// last polish ends.
constexpr double notable_gain = 0.5;
constexpr double final_gain = 1e-6;
/// A vector is an optimum if a whole polish gains less than this.
constexpr double settled_gain = 1e-3;
constexpr std::uint64_t longest_final_polish = 2000;
constexpr int final_polishes = 5;
constexpr std::size_t most_other_optima = 8;

class Fitter : SearchClock {
public:
    Fitter(const Problem& problem, const FitSettings& settings, const FitObserver& observer,
           SearchState state)
        : SearchClock(settings, observer, std::move(state)),
          problem_(problem),
          start_(column(problem.table(), &Parameter::value)) {}

    Optimum run() {
        reserve_time_for_errors();
        if (settings_.strategy != Strategy::local) {
            search();
        }
        const Vector best = canonical(polish_best(), problem_.table());
        Uncertainty uncertainty = uncertainty_at(problem_, best, finishing_pulse());
        std::vector<Vector> others = other_optima(best);
        return {best,      polished_,      std::move(uncertainty), ending_, state_.evaluations,
                seconds(), state_.history, std::move(others)};
    }

private:
    /// They take two gradients a value. If that is over half the time, they are not worth it.
    void reserve_time_for_errors() {
        if (!settings_.time_limit) {
            return;
        }
        const double before = seconds();
        const Pulse pulse = supervised([&] {
            if (observe(); seconds() - before > *settings_.time_limit / 20) {
                throw Halted{};
            }
        });
        if (unless_halted(
                [&] { std::ignore = problem_.gradient(start_, Accuracy::exact, pulse); })) {
            const double needed =
                2 * static_cast<double>(problem_.free_rows().size()) * (seconds() - before);
            reserved_seconds_ = needed < *settings_.time_limit / 2 ? needed : 0;
        }
    }

    void search() {
        const Pulse pulse = pulse_until(search_share);
        while (state_.rounds_without_gain < settings_.patience) {
            const double before = best_likelihood();
            const std::uint64_t evaluations = state_.evaluations;
            // A round that the limit narrows says little of whether more can be found.
            const bool whole =
                evaluations_left(search_share) >= problem_.resources().width * shortest_polish;
            entry_of(settings_.strategy)
                .round({problem_, pulse, settings_.try_start ? &start_ : nullptr, settings_.seed,
                        evaluations_left(search_share)},
                       state_);
            if (!state_.population.empty()) {
                record(state_.population.front().search_likelihood);
            }
            if (!unless_halted(pulse)) {
                return;
            }
            if (state_.evaluations == evaluations) {
                ending_ = Ending::evaluation_limit;
                return;
            }
            const bool gained = (best_likelihood() - before) * problem_.log_scale() > notable_gain;
            end_round(gained ? 0 : state_.rounds_without_gain + (whole ? 1 : 0));
        }
    }

    /// The search's best vector, or else the start, scored exactly if there is time.
    Candidate unpolished_best() {
        const bool found = !state_.population.empty() && state_.population.front().usable();
        Candidate best = found ? state_.population.front() : Candidate{start_};
        std::string objection = found ? "" : "the time limit came before it was scored";
        unless_halted([&, pulse = finishing_pulse()] {
            const Score score = problem_.values({&best.vector, 1}, Accuracy::exact, pulse).front();
            objection = problem_.objection(best.vector, score, Admission::step, pulse);
            best.search_likelihood = score.value;
        });
        if (!objection.empty()) {
            throw InputError(
                fmt::format("{}: {}",
                            settings_.strategy == Strategy::local
                                ? "a local fit cannot start there"
                                : "the search found no usable vector, and the start is none either",
                            objection));
        }
        return best;
    }

    /// Each polish starts with fresh scales, which takes it further along a curved valley.
    Vector polish_best() {
        Candidate best = unpolished_best();
        // The search's figures are less exact, and must not overshadow the final one.
        for (Milestone& milestone : state_.history) {
            milestone.search_likelihood =
                std::min(milestone.search_likelihood, best.search_likelihood);
        }
        record(best.search_likelihood);
        const Pulse pulse = pulse_until(1);
        for (int attempt = 0; attempt < final_polishes && !polished_; ++attempt) {
            const PolishGoal goal{
                .max_evaluations = std::min(longest_final_polish, evaluations_left(1)),
                .least_gain = final_gain};
            const Polished outcome = polish(problem_, best.vector, goal, pulse);
            state_.evaluations += outcome.evaluations;
            const double gain = outcome.best.search_likelihood - best.search_likelihood;
            if (gain > 0) {
                best = outcome.best;
                record(best.search_likelihood);
            }
            if (!unless_halted(pulse)) {
                break;
            }
            if (evaluations_left(1) == 0) {
                ending_ = Ending::evaluation_limit;
                break;
            }
            polished_ = gain * problem_.log_scale() < settled_gain;
        }
        return best.vector;
    }

    /// Those of the search, and those that have a twin in place of one component.
    std::vector<Vector> other_optima(const Vector& best) {
        std::vector<Vector> others;
        const auto is_near = [&](double value) {
            return (best_likelihood() - value) * problem_.log_scale() < twin_reach;
        };
        for (const Candidate& candidate : state_.population) {
            if (is_near(candidate.search_likelihood) && others.size() < most_other_optima) {
                others.push_back(candidate.vector);
            }
        }
        if (ending_ == Ending::time_limit || ending_ == Ending::stopped) {
            return others;
        }
        unless_halted([&, pulse = finishing_pulse()] {
            for (const ComponentRows& component : replaceable_components(problem_.table())) {
                Vector twin = best;
                std::ranges::copy(problem_.objective().twin(component.of(best)),
                                  component.of(twin).begin());
                twin = within_bounds(twin, problem_.table(), [](const std::string&) {});
                if (twin != best &&
                    is_near(problem_.values({&twin, 1}, Accuracy::exact, pulse).front().value)) {
                    const Candidate found =
                        polish(problem_, twin, {Accuracy::rough, twin_evaluations, 0.01}, pulse)
                            .best;
                    pulse();
                    if (found.usable()) {
                        others.push_back(found.vector);
                    }
                }
            }
        });
        return others;
    }

    const Problem& problem_;
    Vector start_;
    bool polished_ = false;
};

}  // namespace

std::string_view name_of(Strategy strategy) { return entry_of(strategy).name; }

Strategy strategy_named(std::string_view name) {
    const auto* found = std::ranges::find(strategies, name, &StrategyEntry::name);
    if (found == strategies.end()) {
        throw InputError(fmt::format(
            "unknown strategy '{}': choose reseed, starts, evolution, local or grow", name));
    }
    return found->strategy;
}

Optimum find_optimum(const Problem& problem, const FitSettings& settings,
                     const FitObserver& observer, const std::optional<SearchState>& resume) {
    if (settings.strategy == Strategy::grow) {
        throw InputError("the strategy 'grow' is for surveys");
    }
    if (problem.free_rows().empty()) {
        throw InputError("every parameter is fixed, so there is nothing to fit");
    }
    SearchState state = resume.value_or(SearchState{});
    for (Candidate& candidate : state.population) {
        if (candidate.vector.size() != problem.table().size()) {
            throw InputError("the saved search is of another model");
        }
        // An earlier release may have had other default bounds.
        candidate.vector =
            within_bounds(candidate.vector, problem.table(), [](const std::string&) {});
    }
    return Fitter(problem, settings, observer, std::move(state)).run();
}

}  // namespace mws
