#include "tests/support/random_workunit.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "separation/model/coordinates.hpp"

namespace mws::testing {
namespace {

Model without_cuts(Model model) {
    model.areas.resize(1);
    return model;
}

/// Keeps a NaN, which must not pass for agreement.
void raise_to(double& worst, double difference) {
    if (!std::isnan(worst) && !(difference <= worst)) {
        worst = difference;
    }
}

}  // namespace

double RandomWorkunits::uniform(double low, double high) {
    return low + (high - low) * static_cast<double>(engine_() >> 11) * 0x1p-53;
}

double RandomWorkunits::log_uniform(double low, double high) {
    return std::exp(uniform(std::log(low), std::log(high)));
}

Area RandomWorkunits::area(int convolve, double points) {
    const double width = chance(0.25) ? uniform(150, 360) : uniform(5, 110);
    const double start = uniform(-60, 360);
    const double half_height = chance(0.15) ? uniform(2, 40) : 1.25;
    const double nu = chance(0.1) ? uniform(-45, 45) : 0;
    // Past magnitude 23.87 the weights of --modfit are negative.
    const double faintest = chance(0.2) ? uniform(23.5, 24.3) : uniform(21, 23.5);
    const auto magnitude_steps = static_cast<int>(log_uniform(2, 100));
    const double directions = points / (magnitude_steps * convolve);
    const double nu_steps = std::ceil(std::sqrt(directions) * log_uniform(0.1, 1));
    return {{uniform(13, 17), faintest, magnitude_steps},
            {start, start + width, static_cast<int>(std::min(5000.0, directions / nu_steps + 1))},
            {nu - half_height, nu + half_height, static_cast<int>(nu_steps)}};
}

Range RandomWorkunits::part_of(const Range& range) {
    const double share = uniform(0.05, 0.45);
    const double start = range.min + uniform(0, 1 - share) * (range.max - range.min);
    return {start, start + share * (range.max - range.min),
            static_cast<int>(share * range.steps + 1)};
}

Model RandomWorkunits::model(double points) {
    Model model;
    model.generation = chance(0.3) ? Generation::classic : Generation::disk;
    model.modfit = chance(0.6);
    model.newbg = chance(0.15);
    // Stripes 9 to 14 cross the Galaxy's axis; wide areas cross its plane.
    model.wedge = static_cast<int>(chance(0.4) ? uniform(9, 15) : uniform(1, 87));
    model.convolve = chance(0.7) ? 120 : static_cast<int>(log_uniform(1, 257));
    model.background.weight = model.generation == Generation::classic ? uniform(-1, 1) : 1;
    if (model.newbg || chance(0.2)) {
        model.background.inner = uniform(0, 3);
        model.background.outer = uniform(0.1, 5);
    }
    if (chance(0.1)) {
        model.background.a = 1e-9;
        model.background.c = uniform(0, 1e-6);
    }
    model.streams.resize(static_cast<std::size_t>(uniform(0, 5)));
    model.areas = {area(model.convolve, points)};
    while (model.areas.size() < 3 && chance(0.3)) {
        const Area first = model.areas.front();
        model.areas.push_back({first.magnitude, part_of(first.mu), first.nu});
    }
    return model;
}

std::vector<Star> RandomWorkunits::stars(const Model& model, std::size_t count) {
    const auto& [magnitude, mu, nu] = model.areas.front();
    const kernels::StripeFrame frame = stripe_frame(model.wedge);
    // A small patch of sky stands for a dense catalogue, whose neighbours choose nodes alike.
    const bool dense = chance(0.5);
    const Range mus = dense ? part_of(part_of(mu)) : mu;
    const Range seen{magnitude.min, std::min(magnitude.max, 23.7), 1};
    const Range magnitudes = dense ? part_of(seen) : seen;
    std::vector<Star> stars(count);
    for (Star& star : stars) {
        const double along = uniform(mus.min, mus.max);
        const auto [l, b] =
            galactic_angles(stripe_direction(frame, along, uniform(nu.min, nu.max)));
        star = {l, b, distance_at(uniform(magnitudes.min, magnitudes.max))};
    }
    return stars;
}

Stream RandomWorkunits::stream(const Model& model) {
    const Range& mu = model.areas[chance(0.2) ? model.areas.size() - 1 : 0].mu;
    const double margin = chance(0.2) ? 25 : 0;
    const double turn = 2 * std::numbers::pi;
    Stream stream{uniform(-8, 2),       uniform(mu.min - margin, mu.max + margin),
                  uniform(2, 72),       uniform(-turn, turn),
                  uniform(-turn, turn), log_uniform(0.1, 25)};
    if (chance(0.15)) {
        stream.sigma = log_uniform(0.02, 500);
    }
    if (chance(0.1)) {
        stream.r = uniform(-30, 150);
        stream.sigma = -stream.sigma;
    }
    if (chance(0.15)) {
        // Along a line of sight, along the stripe, or straight through it.
        const double nu = chance(0.3) ? 90 : 0;
        const Vec3 axis =
            stripe_direction(stripe_frame(model.wedge), stream.mu + (chance(0.6) ? 0 : 90), nu);
        stream.theta = std::acos(axis.z);
        stream.phi = std::atan2(axis.y, axis.x);
    }
    return stream;
}

Vector RandomWorkunits::vector(const Model& model) {
    Model drawn = model;
    drawn.background.q = chance(0.2) ? log_uniform(0.03, 3) : uniform(0.25, 1.75);
    drawn.background.r0 = log_uniform(0.5, 40);
    if (model.generation == Generation::disk) {
        drawn.background.weight =
            chance(0.15) ? std::round(uniform(0, 1)) : 1 - log_uniform(1e-6, 1);
    }
    for (Stream& each : drawn.streams) {
        each = stream(model);
    }
    return vector_of(drawn);
}

Differences differences(const Result& fast, const Result& full, const Result& uncut) {
    Differences found{.scored = !fast.failed() && !full.failed(),
                      .failure = fast.failed() != full.failed()};
    double magnification = 1;
    for (std::size_t at = 0; at < full.integrals.size(); ++at) {
        found.more_points = found.more_points || fast.points[at] > full.points[at];
        // Nearer to underflow a double has too few digits.
        const double size =
            std::max({std::abs(uncut.integrals[at]), std::abs(full.integrals[at]), 1e-280});
        raise_to(found.integral, std::abs(fast.integrals[at] - full.integrals[at]) / size);
        magnification = std::max(magnification, size / std::abs(full.integrals[at]));
    }
    if (found.scored) {
        found.search_likelihood =
            std::abs(fast.search_likelihood - full.search_likelihood) / magnification;
        for (std::size_t at = 0; at < full.integrals.size(); ++at) {
            raise_to(found.component_likelihood,
                     std::abs(fast.likelihoods[at] - full.likelihoods[at]) / magnification);
        }
    }
    return found;
}

Comparison::Comparison(const Model& model, std::span<const Star> stars,
                       const EvaluatorSettings& settings)
    : fast(model, stars, settings),
      full(fast.with_settings({Quadrature::full, fast.settings().cpu})),
      uncut(without_cuts(model), stars.first(1), fast.settings()) {}

Differences Comparison::of(const Vector& vector) const {
    const Result exact = full.evaluate(vector);
    const bool cut = fast.model().areas.size() > 1;
    return differences(fast.evaluate(vector), exact, cut ? uncut.evaluate(vector) : exact);
}

}  // namespace mws::testing
