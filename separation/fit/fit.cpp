#include "separation/fit/fit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <limits>
#include <utility>

#include "separation/fit/assessment.hpp"
#include "separation/fit/polish.hpp"
#include "separation/fit/rounds.hpp"

namespace mws {
namespace {

struct StrategyEntry {
    Strategy strategy;
    std::string_view name;
    void (*round)(const Round&, SearchState&);
};

constexpr std::array<StrategyEntry, 4> strategies{
    {{Strategy::reseed, "reseed", reseed_round},
     {Strategy::starts, "starts", starts_round},
     {Strategy::evolution, "evolution", evolution_round},
     {Strategy::local, "local", nullptr}}};

const StrategyEntry& entry_of(Strategy strategy) {
    return *std::ranges::find(strategies, strategy, &StrategyEntry::strategy);
}

/// The global search's share of the limits. The rest is kept for the last polish.
constexpr double search_share = 0.9;
/// In natural log-likelihood: the gain that renews a search's patience, and that at which the
/// last polish ends.
constexpr double notable_gain = 0.5;
constexpr double final_gain = 1e-6;
/// A vector is an optimum if a whole polish gains less than this.
constexpr double settled_gain = 1e-3;
constexpr std::uint64_t longest_final_polish = 2000;
constexpr int final_polishes = 5;

Model start_model(const Evaluator& evaluator, const FitSettings& settings) {
    Model model =
        settings.start ? with_vector(evaluator.model(), *settings.start) : evaluator.model();
    if (const Fault fault = values_fault(model)) {
        throw InputError(fmt::format("the fit cannot start there: {}", *fault));
    }
    return model;
}

void check_limits(const FitSettings& settings) {
    if (settings.time_limit && !(*settings.time_limit > 0)) {
        throw InputError(
            fmt::format("the time limit is {}; it must be positive", *settings.time_limit));
    }
    if (settings.max_evaluations == 0U) {
        throw InputError("the evaluation limit is 0; it must be positive");
    }
    if (settings.patience == 0) {
        throw InputError("the patience is 0; it must be at least one round");
    }
}

/// The course of one fit: the global search, the last polish and the report.
class Fitter {
public:
    Fitter(const Objective& objective, Vector start, const FitSettings& settings,
           const FitObserver& observer, SearchState state)
        : objective_(objective),
          start_(std::move(start)),
          settings_(settings),
          observer_(observer),
          state_(std::move(state)),
          earlier_seconds_(state_.seconds) {}

    FitReport run() {
        if (settings_.strategy != Strategy::local) {
            search();
        }
        const Vector optimum = polish_best();
        // A report needs its errors, so only an exception interrupts them.
        Supervisor supervisor(pool(), [&] { return observe() || true; });
        FitReport report = assess(objective_, optimum, supervisor);
        report.strategy = name_of(settings_.strategy);
        report.seed = settings_.seed;
        report.ending = ending_;
        report.evaluations = state_.evaluations;
        report.seconds = seconds();
        report.history = state_.history;
        if (!polished_) {
            report.warnings.emplace_back(unsettled_warning);
        }
        return report;
    }

private:
    [[nodiscard]] ThreadPool& pool() const { return objective_.evaluator().settings().cpu->pool(); }

    [[nodiscard]] double seconds() const {
        return earlier_seconds_ +
               std::chrono::duration<double>(std::chrono::steady_clock::now() - began_).count();
    }

    [[nodiscard]] double best_likelihood() const {
        return state_.history.empty() ? failed_likelihood : state_.history.back().search_likelihood;
    }

    [[nodiscard]] std::uint64_t evaluations_left(double share) const {
        if (!settings_.max_evaluations) {
            return std::numeric_limits<std::uint64_t>::max();
        }
        const std::uint64_t limit = *settings_.max_evaluations;
        const auto reserve = static_cast<std::uint64_t>((1 - share) * static_cast<double>(limit));
        return limit - reserve - std::min(limit - reserve, state_.evaluations);
    }

    /// The clock stands still meanwhile, since the observer may hold a suspended task for hours.
    bool observe() {
        const FitProgress progress{seconds(), state_.evaluations, best_likelihood(),
                                   state_.fraction};
        const bool wanted = !observer_.progress || observer_.progress(progress);
        earlier_seconds_ -= seconds() - progress.seconds;
        return wanted;
    }

    /// Stops the work at that share of the time limit.
    Supervisor supervisor_until(double share) {
        return {pool(), [this, share] {
                    if (ending_ == Ending::stopped || !observe()) {
                        ending_ = Ending::stopped;
                        return false;
                    }
                    if (settings_.time_limit && seconds() >= share * *settings_.time_limit) {
                        ending_ = Ending::time_limit;
                        return false;
                    }
                    return true;
                }};
    }

    void record(const Candidate& best) {
        if (best.search_likelihood > best_likelihood()) {
            state_.history.push_back({seconds(), state_.evaluations, best.search_likelihood});
        }
    }

    /// How long a search goes on is not known, so this supposes that no further gain comes.
    void update_fraction() {
        const auto rounds = static_cast<double>(state_.rounds);
        const auto idle = static_cast<double>(state_.rounds_without_gain);
        double fraction = rounds / (rounds - idle + settings_.patience);
        if (settings_.time_limit) {
            fraction = std::max(fraction, state_.seconds / *settings_.time_limit);
        }
        if (settings_.max_evaluations) {
            fraction = std::max(fraction, static_cast<double>(state_.evaluations) /
                                              static_cast<double>(*settings_.max_evaluations));
        }
        state_.fraction = std::clamp(fraction, state_.fraction, 0.99);
    }

    void search() {
        Supervisor supervisor = supervisor_until(search_share);
        while (state_.rounds_without_gain < settings_.patience) {
            const double before = best_likelihood();
            const std::uint64_t evaluations = state_.evaluations;
            entry_of(settings_.strategy)
                .round({objective_, supervisor, start_, settings_.seed,
                        evaluations_left(search_share)},
                       state_);
            if (!state_.population.empty()) {
                record(state_.population.front());
            }
            if (supervisor.stopped()) {
                return;
            }
            if (state_.evaluations == evaluations) {
                ending_ = Ending::evaluation_limit;
                return;
            }
            const bool gained =
                (best_likelihood() - before) * objective_.log_scale() > notable_gain;
            state_.rounds_without_gain = gained ? 0 : state_.rounds_without_gain + 1;
            ++state_.rounds;
            state_.seconds = seconds();
            update_fraction();
            if (observer_.checkpoint) {
                observer_.checkpoint(state_);
            }
        }
    }

    /// The search's best vector, or else the start, scored exactly.
    Candidate unpolished_best() {
        const bool found = !state_.population.empty() && state_.population.front().usable();
        const Vector& vector = found ? state_.population.front().vector : start_;
        const Result result = objective_.evaluator().evaluate(vector, {false});
        if (!objective_.admits(vector, result, visibility::wall)) {
            throw InputError(fmt::format(
                "{}: {}",
                settings_.strategy == Strategy::local
                    ? "a local fit cannot start there"
                    : "the search found no usable vector, and the start is none either",
                result.failed() ? result.warning : "a stream lies almost wholly inside a cut"));
        }
        return {vector, result.search_likelihood};
    }

    /// Each polish starts with fresh scales, which takes it further along a curved valley.
    Vector polish_best() {
        Candidate best = unpolished_best();
        // The search's figures are less exact, and must not overshadow the final one.
        for (Milestone& milestone : state_.history) {
            milestone.search_likelihood =
                std::min(milestone.search_likelihood, best.search_likelihood);
        }
        record(best);
        Supervisor supervisor = supervisor_until(1);
        for (int attempt = 0; attempt < final_polishes && !polished_; ++attempt) {
            const PolishGoal goal{
                .max_evaluations = std::min(longest_final_polish, evaluations_left(1)),
                .least_gain = final_gain};
            const Polished outcome = polish(objective_, best.vector, goal, supervisor);
            state_.evaluations += outcome.evaluations;
            const double gain = outcome.best.search_likelihood - best.search_likelihood;
            if (gain > 0) {
                best = outcome.best;
                record(best);
            }
            if (supervisor.stopped()) {
                break;
            }
            if (evaluations_left(1) == 0) {
                ending_ = Ending::evaluation_limit;
                break;
            }
            polished_ = gain * objective_.log_scale() < settled_gain;
        }
        return best.vector;
    }

    const Objective& objective_;
    Vector start_;
    const FitSettings& settings_;
    const FitObserver& observer_;
    SearchState state_;
    double earlier_seconds_;
    std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
    Ending ending_ = Ending::converged;
    bool polished_ = false;
};

}  // namespace

std::string_view name_of(Strategy strategy) { return entry_of(strategy).name; }

Strategy strategy_named(std::string_view name) {
    const auto* found = std::ranges::find(strategies, name, &StrategyEntry::name);
    if (found == strategies.end()) {
        throw InputError(
            fmt::format("unknown strategy '{}': choose reseed, starts, evolution or local", name));
    }
    return found->strategy;
}

FitReport fit(const Evaluator& evaluator, std::span<const Star> stars, const SearchSpace& space,
              const FitSettings& settings, const FitObserver& observer,
              const std::optional<SearchState>& resume) {
    check_limits(settings);
    const Model model = start_model(evaluator, settings);
    const Objective objective(evaluator, bounds_of(model, space));
    if (objective.free_values().empty()) {
        throw InputError("every parameter is fixed, so there is nothing to fit");
    }
    const SearchState state = resume.value_or(SearchState{});
    for (const Candidate& candidate : state.population) {
        if (candidate.vector.size() != vector_size(model)) {
            throw InputError("the saved search is of another model");
        }
    }

    std::vector<std::string> warnings;
    const Warn warn = [&](const std::string& message) {
        warnings.push_back(message);
        if (observer.warn) {
            observer.warn(message);
        }
    };
    warn_of_uncovered_stars(model, stars, warn);
    Vector start = start_within(model, objective.bounds(), warn);

    FitReport report = Fitter(objective, std::move(start), settings, observer, state).run();
    report.workunit = workunit_digest(objective, stars);
    report.warnings.insert(report.warnings.begin(), warnings.begin(), warnings.end());
    return report;
}

}  // namespace mws
