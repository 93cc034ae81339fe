#include "separation/fit/scaling.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "separation/model/coordinates.hpp"
#include "separation/model/densities.hpp"

namespace mws {
namespace {

/// The disk holds about as many stars as the halo where 1 - h is a few times this.
constexpr double halo_fraction_softening = 0.002;
/// The spread in true distance of the stars at one magnitude, relative to that distance.
constexpr double relative_depth = 0.3;
/// Keeps the steps of a stream with next to no stars finite.
constexpr double fewest_stars = 10;

}  // namespace

double Warp::coordinate(double value) const {
    return side_ == 0 ? value : side_ * std::log(side_ * (value - pole_));
}

double Warp::value(double coordinate) const {
    return side_ == 0 ? coordinate : pole_ + side_ * std::exp(side_ * coordinate);
}

double Warp::slope(double value) const { return side_ == 0 ? 1 : side_ * (value - pole_); }

Warp warp_of(const Objective& objective, std::size_t index) {
    if (index == 0 && objective.model().generation == Generation::disk) {
        return {1 + halo_fraction_softening, -1};
    }
    const bool is_size =
        index < background_values || (index - background_values) % stream_values == slot::sigma;
    return is_size && objective.bounds()[index].min > 0 ? Warp(0, 1) : Warp();
}

Vector typical_steps(const Objective& objective, const Vector& vector) {
    const Model model = with_vector(objective.model(), vector);
    const std::vector<double> weights = component_weights(model);
    const double stars_per_weight = static_cast<double>(objective.evaluator().star_count()) /
                                    std::accumulate(weights.begin(), weights.end(), 0.0);
    const auto noise = [&](std::size_t component) {
        return 1 / std::sqrt(std::max(fewest_stars, stars_per_weight * weights[component]));
    };

    const double q = 2 * noise(0) * std::max(std::abs(model.background.q), 0.1);
    Vector steps = model.generation == Generation::disk
                       ? Vector{5 * noise(0) * warp_of(objective, 0).slope(vector[0]), q}
                       : Vector{q, 5 * noise(0) * std::max(std::abs(model.background.r0), 1.0)};
    for (std::size_t index = 0; index < model.streams.size(); ++index) {
        const double sigma = std::abs(model.streams[index].sigma);
        const double r = std::max(std::abs(model.streams[index].r), 1.0);
        const double unit = 2.5 * noise(index + 1);
        steps.insert(steps.end(), {unit, unit * degrees(sigma / r),
                                   unit * (sigma + relative_depth * r), unit, unit, unit * sigma});
    }
    return steps;
}

}  // namespace mws
