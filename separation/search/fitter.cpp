#include "separation/search/fitter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string>
#include <tuple>
#include <utility>

#include "separation/search/symmetry.hpp"

namespace mws {
namespace {

constexpr std::array<std::string_view, 5> strategy_names{"reseed", "starts", "evolution", "local",
                                                         "grow"};

/// In ln L. Another optimum is worth a look if it is no further behind the best.
constexpr double near_optimum = 30;
/// A start that is nearer than this lies on the same peak.
constexpr double errors_to_a_rival = 3;
constexpr std::uint64_t twin_evaluations = 60;
constexpr double twin_gain = 0.01;
/// A polish that ends at this gain also stays on a shoulder, which the errors do not show either.
constexpr double shoulder_gain = 0.2;
constexpr std::size_t most_other_optima = 8;
constexpr int most_adaptations = 6;
constexpr double adapting_gain = 0.3;
constexpr double adapting_gain_per_value = 0.015;

class Fitter {
public:
    Fitter(const SearchModel& model, SearchClock& clock)
        : model_(model), clock_(clock), state_(clock.state), start_(model.begin(state_)) {}

    Optimum run() {
        const Problem first =
            model_.problem_at(best_vector(), state_.survey, Accuracy::rough, [] {});
        if (first.free_rows().empty()) {
            throw InputError("every parameter is fixed, so there is nothing to fit");
        }
        if (clock_.settings.time_limit && model_.curvature(state_.survey) == Curvature::central) {
            reserve_time_for_errors(first, *clock_.settings.time_limit);
        }
        if (clock_.settings.strategy != Strategy::local) {
            search(model_.strategy(clock_.settings));
        }
        Optimum optimum = finish();
        // A search should not end behind a rival that its last look around has found.
        if (state_.survey && clock_.settings.strategy != Strategy::local && ahead_) {
            state_.population = {*std::exchange(ahead_, std::nullopt)};
            optimum = finish();
        }
        return optimum;
    }

private:
    Optimum finish() {
        const Climbed best = climb_best();
        Optimum optimum{
            canonical(model_.anchored(best.vector, state_.survey), problem_at(best.vector).table()),
            state_.survey, best.settled};
        const Problem problem =
            model_.problem_at(optimum.vector, state_.survey, Accuracy::exact, [] {});
        optimum.uncertainty = uncertainty_at(problem, optimum.vector, clock_.finishing_pulse(),
                                             model_.curvature(state_.survey));
        optimum.others = other_optima(problem, optimum, best.score.value);
        return optimum;
    }

    [[nodiscard]] bool has_found() const {
        return !state_.population.empty() && state_.population.front().usable();
    }
    [[nodiscard]] const Vector& best_vector() const {
        return has_found() ? state_.population.front().vector : start_;
    }
    [[nodiscard]] Problem problem_at(const Vector& vector, const Pulse& pulse = [] {}) const {
        return model_.problem_at(vector, state_.survey, Accuracy::rough, pulse);
    }

    /// A Hessian takes two gradients a value. If that is over half the time, it is not worth it.
    void reserve_time_for_errors(const Problem& problem, double limit) {
        const double before = clock_.seconds();
        const Pulse pulse = supervised([&] {
            if (clock_.observe(); clock_.seconds() - before > limit / 20) {
                throw Halted{};
            }
        });
        if (unless_halted(
                [&] { std::ignore = problem.gradient(start_, Accuracy::exact, pulse); })) {
            const double needed =
                2 * static_cast<double>(problem.free_rows().size()) * (clock_.seconds() - before);
            clock_.reserved_seconds = needed < limit / 2 ? needed : 0;
        }
    }

    void search(const StrategyRound& round) {
        const Pulse pulse = clock_.pulse_until(SearchClock::search_share);
        while (state_.rounds_without_gain < clock_.settings.patience) {
            RoundOutcome outcome = RoundOutcome::narrowed;
            unless_halted([&] {
                outcome = round(state_, clock_.evaluations_left(SearchClock::search_share), pulse);
            });
            if (has_found()) {
                clock_.record(state_.population.front().search_likelihood);
            }
            if (!unless_halted(pulse)) {
                return;
            }
            if (outcome == RoundOutcome::unaffordable) {
                clock_.ending = Ending::evaluation_limit;
                return;
            }
            if (outcome == RoundOutcome::exhausted) {
                return;
            }
            clock_.end_round(outcome == RoundOutcome::gained
                                 ? 0
                                 : state_.rounds_without_gain +
                                       (outcome == RoundOutcome::barren ? 1 : 0));
        }
    }

    /// The search's best vector, or else the start, scored exactly if there is time.
    Climbed scored_best() {
        Climbed best{
            best_vector(),
            {has_found() ? state_.population.front().search_likelihood : failed_likelihood}};
        std::string objection = has_found() ? "" : "the time limit came before it was scored";
        unless_halted([&, pulse = clock_.finishing_pulse()] {
            const Problem problem = problem_at(best.vector);
            const Score score = problem.values({&best.vector, 1}, Accuracy::exact, pulse).front();
            objection = problem.objection(best.vector, score, Admission::step, pulse);
            best.score = score;
        });
        if (!objection.empty()) {
            throw InputError(
                fmt::format("{}: {}",
                            clock_.settings.strategy == Strategy::local
                                ? "a local fit cannot start there"
                                : "the search found no usable vector, and the start is none either",
                            objection));
        }
        return best;
    }

    Climbed climb_best() {
        Climbed best = scored_best();
        clock_.record(best.score.search_likelihood());
        const Pulse pulse = clock_.pulse_until(1);
        const auto climb_to = [&](const ClimbGoal& goal) {
            best = climb([&](const Vector& vector) { return problem_at(vector, pulse); },
                         {best.vector, best.score}, goal, clock_.evaluations_left(1), pulse);
            state_.evaluations += best.evaluations;
        };
        // While the outline may yet change, a rough optimum will do.
        const ClimbGoal last = model_.final_climb(best.vector, state_.survey);
        ClimbGoal rough = last;
        rough.polish.accuracy = Accuracy::rough;
        rough.polish.least_gain = std::max(
            {adapting_gain, adapting_gain_per_value * static_cast<double>(best.vector.size()),
             last.polish.least_gain});
        rough.settled_gain = near_optimum;
        bool changed = true;
        for (int round = 0; state_.survey && round < most_adaptations; ++round) {
            climb_to(rough);
            Outline adapted;
            unless_halted([&] { adapted = model_.adapted(best.vector, state_.survey, pulse); });
            if (changed = adapted.has_value(); !changed) {
                break;
            }
            state_.survey = adapted;
            unless_halted([&] {
                best.score = problem_at(best.vector)
                                 .values({&best.vector, 1}, Accuracy::rough, [] {})
                                 .front();
            });
        }
        if (!best.settled || changed || rough.polish.least_gain != last.polish.least_gain ||
            rough.polish.accuracy != last.polish.accuracy) {
            climb_to(last);
        }
        clock_.cap_history(best.score.search_likelihood());
        clock_.record(best.score.search_likelihood());
        if (clock_.ending == Ending::converged && clock_.evaluations_left(1) == 0) {
            clock_.ending = Ending::evaluation_limit;
        }
        return best;
    }

    /// The search's runners-up, and the optima above other starts of one component.
    std::vector<Vector> other_optima(const Problem& problem, const Optimum& optimum,
                                     double best_value) {
        const Vector& best = optimum.vector;
        const auto is_far = [&](const Vector& start) {
            for (std::size_t row = 0; row < best.size(); ++row) {
                if (start[row] != best[row] &&
                    std::abs(start[row] - best[row]) >
                        errors_to_a_rival * std::sqrt(optimum.uncertainty.covariance[row][row])) {
                    return true;
                }
            }
            return false;
        };
        std::vector<Vector> others;
        const auto is_near = [&](double value) {
            return (best_value - value) * problem.log_scale() < near_optimum;
        };
        for (std::size_t rank = 1; rank < std::min(most_other_optima, state_.population.size());
             ++rank) {
            if (is_near(state_.population[rank].search_likelihood)) {
                others.push_back(state_.population[rank].vector);
            }
        }
        if (clock_.ending == Ending::time_limit || clock_.ending == Ending::stopped) {
            return others;
        }
        const PolishGoal goal{
            .accuracy = Accuracy::rough,
            .max_evaluations = twin_evaluations,
            .least_gain = state_.survey ? shoulder_gain : twin_gain,
            .worthwhile = best_value - near_optimum / problem.log_scale(),
            .steps_to_renew = model_.final_climb(best, state_.survey).polish.steps_to_renew};
        unless_halted([&, pulse = clock_.finishing_pulse()] {
            for (const ComponentRows& component : components_of(problem.table())) {
                for (const Vector& values :
                     problem.objective().other_starts(component.number, component.of(best))) {
                    Vector start = best;
                    std::ranges::copy(values, component.of(start).begin());
                    start = within_bounds(start, problem.table(), [](const std::string&) {});
                    if (is_far(start)) {
                        const Candidate found =
                            polish(problem_at(start, pulse), start, goal, pulse).best;
                        pulse();
                        if (is_near(found.search_likelihood)) {
                            others.push_back(found.vector);
                        }
                        if (found.search_likelihood >
                            std::max(best_value + adapting_gain / problem.log_scale(),
                                     ahead_.value_or(Candidate{}).search_likelihood)) {
                            ahead_ = found;
                        }
                    }
                }
            }
        });
        return others;
    }

    const SearchModel& model_;
    SearchClock& clock_;
    SearchState& state_;
    Vector start_;
    /// The best of the other optima, if it is better than the fit.
    std::optional<Candidate> ahead_;
};

}  // namespace

std::string_view name_of(Strategy strategy) {
    return strategy_names.at(static_cast<std::size_t>(strategy));
}

Strategy strategy_named(std::string_view name) {
    const auto* found = std::ranges::find(strategy_names, name);
    if (found == strategy_names.end()) {
        throw InputError(fmt::format(
            "unknown strategy '{}': choose reseed, starts, evolution, local or grow", name));
    }
    return static_cast<Strategy>(found - strategy_names.begin());
}

Optimum find_optimum(const SearchModel& model, SearchClock& clock) {
    return Fitter(model, clock).run();
}

}  // namespace mws
