#include "separation/search/standing.hpp"

#include <algorithm>
#include <utility>

#include "separation/likelihood/clumps/term.hpp"
#include "separation/search/survey_objective.hpp"

namespace mws::survey {
namespace {

// The gains in ln L at which a trial ends, and a climb of the whole model.
constexpr double trial_gain = 1;
constexpr double settled_gain = 0.5;
/// A polish that gains less than this has not outrun its scales.
constexpr double short_climb = 30;
constexpr int most_adaptations = 4;
/// In ln(evidence). Other clumps and smoothness that promise less are not worth another climb.
constexpr double adapted_gain = 3;
/// A trial's Occam cost is not known until it ends, but it is no less than this for each value that
/// it adds.
constexpr double least_cost_of_a_value = 0.5;

/// A trial's plan may err by a thousandth for each star of its component. With more stars than
/// this, its gain is measured again on the whole model.
constexpr double locally_scored_stars = 2000;

/// A component of fewer stars than the root of them all cannot move the others. Clumps make room
/// for so many times that, in squares.
constexpr double small_beside_clumps = 10;

/// The model's rows of a matrix that also has those of `gone`.
Matrix without_rows(Matrix matrix, const ComponentRows& gone) {
    const auto cut = [&](auto& list) {
        list.erase(list.begin() + static_cast<std::ptrdiff_t>(gone.first),
                   list.begin() + static_cast<std::ptrdiff_t>(gone.end()));
    };
    cut(matrix);
    std::ranges::for_each(matrix, cut);
    return matrix;
}

}  // namespace

Outcome settled(const Evaluator& stars, const Evidence& evidence, Survey model, KeptPlan near,
                std::uint64_t budget, const Pulse& pulse) {
    Outcome made{std::move(model)};
    for (int adaptations = 0; made.evaluations < budget;) {
        PolishGoal goal = climb_goal(settled_gain).polish;
        goal.max_evaluations = std::min(goal.max_evaluations, budget - made.evaluations);
        const Polished top =
            polish(problem_of(stars.for_search(made.model, near), Accuracy::rough, pulse),
                   vector_of(made.model), goal, pulse);
        made.evaluations += top.evaluations;
        if (!top.best.usable()) {
            break;
        }
        made.model = with_vector(std::move(made.model), top.best.vector);
        made.search_likelihood = top.score.search_likelihood();
        near = top.score.plan;
        const bool far = top.evaluations == goal.max_evaluations &&
                         (top.score.value - top.first_value) * stars.log_scale() > short_climb;
        std::optional<Survey> adapted;
        if (!unless_halted([&] {
                pulse();
                if (made.evaluations < budget && adaptations < most_adaptations) {
                    adapted = evidence.adapted(stars.for_search(made.model, near).watched(pulse),
                                               adapted_gain);
                }
            }) ||
            (!adapted && !far)) {
            break;
        }
        if (adapted) {
            ++adaptations;
            made.model = std::move(*adapted);
        }
    }
    return made;
}

Standing::Standing(const Evaluator& stars, const Evidence& evidence, Survey model,
                   const Pulse& pulse)
    : evaluator_(stars.for_search(std::move(model))), evidence_(evidence) {
    evaluator_.watched(pulse).with_clump_term([&](const ClumpTerm& term) {
        near_.clumps = term.state;
        Sums sums{.expected = Vector(term.rate_model.components())};
        term.add_to(sums, true);
        expected_ = sums.expected;
    });
}

Evaluator Standing::trial_of_the_rest(const Survey& other, std::size_t staying,
                                      const Pulse& pulse) const {
    Survey reordered = model();
    std::ranges::stable_partition(reordered.components, [&](const Component& own) {
        return std::ranges::count(std::span(other.components).first(staying), own.name,
                                  &Component::name) > 0;
    });
    return evaluator_.for_trial(reordered, staying, near_).watched(pulse);
}

double Standing::evidence_of(const Evaluator& trial, const Gradient& gradient) const {
    return evidence_.of(trial.survey(), gradient.result.search_likelihood * trial.log_scale(),
                        trial.information(vector_of(trial.survey()), true, gradient.plan));
}

void Standing::add_whole(double sign, const Evaluator& trial, Outcome& outcome) const {
    const Gradient gradient = trial.gradient(vector_of(trial.survey()), 1);
    outcome.gain += sign * gradient.result.search_likelihood * trial.log_scale();
    outcome.evidence += sign * evidence_of(trial, gradient);
}

Outcome Standing::tried(const Survey& other, double worthwhile, std::uint64_t budget,
                        const Pulse& pulse) const {
    const std::size_t staying = other.components.size() - 1;
    const Evaluator before = trial_of_the_rest(other, staying, pulse);
    const Evaluator after = evaluator_.for_trial(other, staying, near_);
    const double scale = evaluator_.log_scale();
    const Vector old_vector = vector_of(before.survey());
    const Gradient old = before.gradient(old_vector, 1);
    const double added = static_cast<double>(free_count(after.survey())) -
                         static_cast<double>(free_count(before.survey()));
    PolishGoal goal = climb_goal(trial_gain).polish;
    goal.max_evaluations = budget;
    if (added > 0) {
        goal.worthwhile =
            old.result.search_likelihood +
            (before.log_prior(old_vector, {}) + worthwhile + least_cost_of_a_value * added) / scale;
    }
    const Polished top =
        polish(problem_of(after, Accuracy::rough, pulse), vector_of(other), goal, pulse);
    pulse();
    Outcome made{.evaluations = top.evaluations};
    if (top.best.usable() && top.score.value > goal.worthwhile) {
        made.model = with_vector(other, top.best.vector);
        made.gain = (top.score.search_likelihood() - old.result.search_likelihood) * scale;
        made.evidence =
            evidence_.of(after.model_at(top.best.vector), top.score.search_likelihood() * scale,
                         after.watched(pulse).information(top.best.vector, true, top.score.plan)) -
            evidence_of(before, old);
        if (made.evidence > worthwhile && top.score.evidence.back() > locally_scored_stars) {
            const auto in_full = [&](const Survey& own) {
                return evaluator_.for_search(own, near_)
                           .watched(pulse)
                           .gradient(vector_of(own), 1)
                           .result.search_likelihood *
                       scale;
            };
            const double gain =
                in_full(made.model) - log_likelihood_.get([&] { return in_full(model()); });
            made.evidence += gain - std::exchange(made.gain, gain);
        }
    }
    return made;
}

Outcome Standing::refitted(const Survey& other, std::uint64_t budget, const Pulse& pulse) const {
    Outcome made = settled(evaluator_, evidence_, other, near_, budget, pulse);
    pulse();
    if (made.search_likelihood > failed_likelihood) {
        made.evidence = 0;
        add_whole(1, evaluator_.for_search(made.model, near_).watched(pulse), made);
        add_whole(-1, evaluator_.for_search(model(), near_).watched(pulse), made);
    }
    return made;
}

std::vector<Outcome> Standing::without(std::span<const std::size_t> components,
                                       std::uint64_t budget, const Pulse& pulse) const {
    std::vector<Outcome> outcomes(components.size(), {model()});
    const double scale = evaluator_.log_scale();
    const auto is_small = [&](std::size_t component) {
        return std::pow(expected_[component], 2) <
               (has_clumps(model().clumps) ? small_beside_clumps : 1) *
                   static_cast<double>(evaluator_.star_count());
    };
    Gradient whole;
    Matrix information;
    if (!std::ranges::all_of(components, is_small)) {
        whole = evaluator_.watched(pulse).gradient(vector_of(model()), 1);
        information = evaluator_.watched(pulse).information(vector_of(model()), true, whole.plan);
    }
    const auto remove = [&](std::size_t at) {
        Outcome& made = outcomes[at];
        made.model.components.erase(made.model.components.begin() +
                                    static_cast<std::ptrdiff_t>(components[at]));
        if (is_small(components[at])) {
            const std::size_t staying = made.model.components.size();
            made.evaluations = 1;
            made.evidence = 0;
            add_whole(1, evaluator_.for_trial(made.model, staying, near_).watched(pulse), made);
            add_whole(-1, trial_of_the_rest(made.model, staying, pulse), made);
            return;
        }
        const Matrix rest =
            without_rows(information, components_of(evaluator_.parameters())[components[at]]);
        PolishGoal goal = climb_goal(trial_gain).polish;
        goal.max_evaluations = free_count(made.model) == 0 ? 1 : budget;
        goal.steps_to_renew = static_cast<int>(budget);
        // It ends once little of the loss can be made good.
        goal.worthwhile =
            whole.result.search_likelihood + evaluator_.log_prior(vector_of(model()), {}) / scale;
        const Problem problem =
            problem_of(evaluator_.for_search(made.model, near_), Accuracy::rough, pulse, rest);
        const Polished top = polish(problem, vector_of(made.model), goal, pulse);
        pulse();
        made.evaluations = top.evaluations;
        if (top.best.usable()) {
            made.model = with_vector(std::move(made.model), top.best.vector);
            made.gain = (top.score.search_likelihood() - whole.result.search_likelihood) * scale;
            made.evidence =
                evidence_.of(made.model, top.score.search_likelihood() * scale, rest) -
                evidence_.of(model(), whole.result.search_likelihood * scale, information);
        }
    };
    evaluator_.cpu().pool().for_each(outcomes.size(), remove, pulse);
    return outcomes;
}

}  // namespace mws::survey
