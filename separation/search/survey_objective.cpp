#include "separation/search/survey_objective.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <utility>

#include "common/lazy.hpp"
#include "separation/likelihood/plan/plan.hpp"
#include "separation/model/parameters/values.hpp"
#include "separation/model/sky/region.hpp"

namespace mws::survey {
namespace {

constexpr double break_jump = 1.6;

class Posterior final : public Objective {
public:
    Posterior(Evaluator evaluator, Accuracy accuracy, Matrix known)
        : evaluator_(std::move(evaluator)),
          accuracy_(accuracy),
          known_(std::move(known)),
          priors_(evaluator_.survey()),
          start_(vector_of(evaluator_.survey())) {}

    [[nodiscard]] double log_scale() const override { return evaluator_.log_scale(); }

    [[nodiscard]] Score gradient(const Vector& vector, Accuracy accuracy, const Pulse& pulse,
                                 const KeptPlan& last) const override {
        Gradient found = evaluator_.watched(pulse).gradient(
            vector, accuracy == Accuracy::exact ? exact_tolerance : 1, last);
        if (found.result.failed()) {
            return {.failure = found.result.warning};
        }
        Vector by_prior(vector.size());
        const double log_prior = priors_.log_density(vector, by_prior) / log_scale();
        for (std::size_t row = 0; row < vector.size(); ++row) {
            found.derivatives[row] += by_prior[row] / log_scale();
        }
        return {.value = found.result.search_likelihood + log_prior,
                .derivatives = std::move(found.derivatives),
                .evidence = std::move(found.result.expected_stars),
                .log_prior = log_prior,
                .plan = std::move(found.plan)};
    }

    [[nodiscard]] KeptPlan plan_of_differences(const Score& score,
                                               std::size_t component) const override {
        // The fields follow the components in the table.
        return score.plan && component < evaluator_.survey().components.size()
                   ? KeptPlan{std::make_shared<const Plan>(score.plan.sums, component),
                              score.plan.clumps}
                   : score.plan;
    }

    [[nodiscard]] std::vector<Score> values(std::span<const Vector> vectors, Accuracy accuracy,
                                            const Pulse& pulse) const override {
        std::vector<Score> scores(vectors.size());
        std::ranges::transform(vectors, scores.begin(),
                               [&](auto& vector) { return gradient(vector, accuracy, pulse, {}); });
        return scores;
    }

    [[nodiscard]] std::vector<Vector> information(const Vector& vector, const Score& score,
                                                  const Pulse& pulse) const override {
        // A warp and its inverse may round the start.
        const auto same = [](double one, double other) {
            return std::abs(one - other) <= 1e-13 * std::abs(one);
        };
        return std::ranges::equal(vector, start_, same) ? start_information(pulse)
                                                        : information_at(vector, pulse, score.plan);
    }

    /// The scales and the first step both want it.
    const std::vector<Vector>& start_information(const Pulse& pulse) const {
        return start_information_.get([&] { return information_at(start_, pulse, {}); });
    }

    [[nodiscard]] std::vector<Vector> other_starts(std::size_t number,
                                                   std::span<const double> values) const override {
        std::vector<Vector> starts = Objective::other_starts(number, values);
        if (number >= evaluator_.survey().components.size()) {
            return starts;
        }
        // A break between two power laws settles on whichever feature of the profile is nearest.
        const Component& component = evaluator_.survey().components[number];
        const bool broken = component.kind->name.ends_with("power_law");
        for_each_own_value(component, [&, row = std::size_t{0}](const Quantity& quantity, auto,
                                                                const Value& value) mutable {
            for (const double factor : {1 / break_jump, break_jump}) {
                if (broken && !value.fixed &&
                    (quantity.name == "radius" || quantity.name == "breaks")) {
                    starts.emplace_back(values.begin(), values.end())[row] *= factor;
                }
            }
            ++row;
        });
        return starts;
    }

    /// A tube's mirror image in the plane of a survey that is one stripe.
    [[nodiscard]] Vector twin(std::size_t number, std::span<const double> values) const override {
        enum Row : std::uint8_t { l = 1, b = 2, theta = 4, phi = 5 };
        const Survey& model = evaluator_.survey();
        const std::optional<Vec3> pole = stripe_pole(model);
        if (!pole || number >= model.components.size() ||
            model.components[number].kind->name != "tube" ||
            std::ranges::any_of(std::array{l, b, theta, phi}, [&](Row row) {
                return model.components[number].values[row].fixed;
            })) {
            return {};
        }
        const auto place =
            galactic_angles(reflected(galactic_direction(values[l], values[b]), *pole));
        const auto axis =
            galactic_angles(reflected(galactic_direction(values[phi], 90 - values[theta]), *pole));
        Vector mirrored(values.begin(), values.end());
        mirrored[l] = place.l;
        mirrored[b] = place.b;
        mirrored[theta] = 90 - axis.b;
        mirrored[phi] = axis.l;
        return mirrored;
    }

private:
    [[nodiscard]] std::vector<Vector> information_at(const Vector& vector, const Pulse& pulse,
                                                     const KeptPlan& plan) const {
        std::vector<Vector> rows =
            !known_.empty()
                ? known_
                : evaluator_.watched(pulse).information(vector, accuracy_ == Accuracy::rough, plan);
        priors_.add_information(vector, rows);
        return rows;
    }

    Evaluator evaluator_;
    Accuracy accuracy_;
    Matrix known_;
    Priors priors_;
    Vector start_;
    Lazy<std::vector<Vector>> start_information_;
};

}  // namespace

Problem problem_of(const Evaluator& evaluator, Accuracy accuracy, const Pulse& pulse,
                   Matrix known) {
    const auto posterior = std::make_shared<const Posterior>(evaluator, accuracy, std::move(known));
    ParameterTable table = evaluator.parameters();
    for (std::size_t index = 0; Parameter & row : table) {
        // What the stars hardly feel is damped as if they confined it to a stride.
        row.scale = [posterior, pulse, at = index++,
                     stride = row.stride * row.warp.slope(row.value)](const Vector&) {
            return 1 /
                   std::sqrt(posterior->start_information(pulse)[at][at] + 1 / (stride * stride));
        };
    }
    return {std::move(table), posterior, {evaluator.cpu().pool()}};
}

ClimbGoal climb_goal(double least_gain) {
    // The scales grow stale within 60 steps, and a Fisher matrix costs about two gradients.
    return {.polish = {.accuracy = Accuracy::rough,
                       .max_evaluations = 60,
                       .least_gain = least_gain,
                       .steps_to_renew = 5},
            .settled_gain = least_gain,
            .max_polishes = 40};
}

std::size_t free_count(const Survey& survey) {
    return std::ranges::count_if(parameter_table(survey), &Parameter::free);
}

}  // namespace mws::survey
