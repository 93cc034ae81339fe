// A workunit in a survey's terms, so that checks, results and pictures are written once.
#include "separation/workunit/fit/as_survey.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "separation/fit/check.hpp"
#include "separation/model/parameters.hpp"
#include "separation/workunit/model/densities.hpp"

namespace mws {
namespace {

survey::Component component_with(std::string name, std::shared_ptr<const survey::Kind> kind,
                                 const Vector& values) {
    survey::Component component{std::move(name), std::move(kind)};
    for (const double value : values) {
        component.values.push_back({value});
    }
    // It may have no weight at all.
    component.values[0].value = std::clamp(values[0], -250.0, 250.0);
    return component;
}

void add_background(const kernels::Background& background, double ln_scale, survey::Survey& made) {
    const auto& [profile, has_disk, h, q, r0, inner, outer] = background;
    switch (profile) {
        case kernels::Profile::broken_power_law:
            made.components.push_back(component_with(
                "halo",
                survey::function_kind(
                    "broken_power_law", {},
                    [background](auto, std::span<const Vec3> points, std::span<double> out) {
                        std::ranges::transform(points, out.begin(), [&](Vec3 point) {
                            return density_at(background, point);
                        });
                    },
                    0.1),
                {ln_scale}));
            return;
        case kernels::Profile::hernquist:
        case kernels::Profile::general_hernquist:
            break;
    }
    if (!(r0 > 0 && h >= 0 && h <= 1)) {
        throw InputError("the background needs a positive r0, and an h from 0 to 1");
    }
    made.components.push_back(component_with("halo", survey::kind_named("double_power_law"),
                                             {ln_scale + std::log(h) - (3 + outer) * std::log(r0),
                                              r0, inner, 3 + outer, 1, std::abs(q), 1, 0}));
    if (has_disk) {
        made.components.push_back(component_with(
            "disk", survey::kind_named("disk"),
            {ln_scale + std::log(1 - h) - kernels::disk_radial_decay * kernels::sun_distance,
             1 / kernels::disk_radial_decay, 1 / kernels::disk_vertical_decay}));
    }
}

}  // namespace

survey::Component tube_of(const Model& model, std::size_t number, double ln_density) {
    const Stream& stream = model.streams[number - 1];
    const auto [l, b] = galactic_angles(std::copysign(1, stream.r) *
                                        stripe_direction(stripe_frame(model.wedge), stream.mu, 0));
    return component_with(component_name(number), survey::kind_named("tube"),
                          {ln_density, l, b, std::max(std::abs(stream.r), 1e-9),
                           degrees(stream.theta), degrees(stream.phi), std::abs(stream.sigma)});
}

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
    const auto ln_density = [&](std::size_t component) {
        return std::log(scale * weights[component] / result.integrals[component]);
    };

    survey::Survey made{kernels::sun_distance, {survey::field_of(model)}};
    add_background(densities_of(model).background, ln_density(0), made);
    for (std::size_t number = 1; number <= model.streams.size(); ++number) {
        made.components.push_back(tube_of(model, number, ln_density(number)));
    }
    return made;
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
