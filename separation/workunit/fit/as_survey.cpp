// A workunit in a survey's terms, so that checks, results and pictures are written once.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "separation/fit/check.hpp"
#include "separation/model/parameters.hpp"
#include "separation/workunit/model/as_components.hpp"
#include "separation/workunit/model/densities.hpp"

namespace mws {

survey::Survey as_survey(const Evaluator& evaluator, std::span<const double> vector,
                         std::size_t star_count) {
    const Model model = with_vector(evaluator.model(), vector);
    if (!model.newbg &&
        (model.background.a != 0 || model.background.b != 0 || model.background.c != 0)) {
        throw InputError(
            "the background's quadratic term is no density, so its counts cannot be worked out");
    }
    const Result result =
        evaluator.with_settings({.cpu = evaluator.settings().cpu})
            .evaluate(vector, {.component_likelihoods = false, .tolerance = 1e-6});
    if (result.failed()) {
        throw InputError("the vector cannot be scored: " + result.warning);
    }
    const std::vector<double> weights = component_weights(model);
    // A survey's rate has the classic model's factor K.
    const double scale = static_cast<double>(star_count) /
                         std::accumulate(weights.begin(), weights.end(), 0.0) /
                         (model.generation == Generation::classic ? 1 : 1.8);
    Vector scales(weights.size());
    std::ranges::transform(
        weights, result.integrals, scales.begin(),
        [&](double weight, double integral) { return scale * weight / integral; });
    return {kernels::sun_distance, {survey::field_of(model)}, components_of(model, scales)};
}

survey::Evaluator as_survey(const Evaluator& evaluator, std::span<const Star> stars,
                            std::span<const double> vector) {
    std::vector<survey::ObservedStar> rows;
    rows.reserve(stars.size());
    for (const Star& star : stars) {
        rows.push_back({star.l, star.b, magnitude_at(star.r)});
    }
    const survey::Evaluator all(as_survey(evaluator, vector, stars.size()), rows,
                                evaluator.settings().cpu);
    // Stars outside the area do not count here, and a cut takes all the magnitudes of its sky.
    survey::Survey model = all.survey();
    const Vector expected = all.evaluate(vector_of(model)).expected_stars;
    for (survey::Component& component : model.components) {
        double& ln_density = component.values[0].value;
        ln_density = std::max(
            -250.0, ln_density + std::log(static_cast<double>(all.star_count()) /
                                          std::accumulate(expected.begin(), expected.end(), 0.0)));
    }
    return all.with_model(std::move(model));
}

}  // namespace mws
