#include "separation/model/densities/kinds/gaussian.hpp"

namespace mws::survey {

GaussianScale::GaussianScale(double sun, double ln_density,
                             const std::function<dual::Constant(const Point&)>& log_shape)
    : ln_density_(ln_density) {
    const auto squares_at = [&](Vec3 v) {
        return -2 * log_shape({{v.x - sun}, {v.y}, {v.z}}).value;
    };
    const auto by_axis = [](const auto& value) {
        return Vec3{value(Vec3{1, 0, 0}), value(Vec3{0, 1, 0}), value(Vec3{0, 0, 1})};
    };
    const auto row = [&](Vec3 one) {
        return by_axis([&](Vec3 other) {
            return (squares_at(one + other) - squares_at(one) - squares_at(other) + constant_) / 2;
        });
    };
    constant_ = squares_at({});
    linear_ = by_axis([&](Vec3 axis) { return (squares_at(axis) - squares_at(-1 * axis)) / 4; });
    quadratic_ = {row({1, 0, 0}), row({0, 1, 0}), row({0, 0, 1})};
}

std::optional<FeatureScale> GaussianScale::operator()(const SkyCone& sky_cone) const {
    // Along the cone's middle, the sum of squares is a r^2 + 2 b r + constant.
    const Vec3 u = sky_cone.cone.middle;
    const Vec3 pull{dot(quadratic_[0], u), dot(quadratic_[1], u), dot(quadratic_[2], u)};
    const double a = std::max(dot(pull, u), 1e-12);
    const double b = dot(linear_, u);
    const double across = std::max(quadratic_[0].x + quadratic_[1].y + quadratic_[2].z - a, 1e-12);

    constexpr int steps = 24;
    const double log_step = std::log(sky_cone.reach.max / sky_cone.reach.min) / steps;
    const double ratio = std::exp(log_step);
    double log_peak = ln_density_ + 3 * std::log(sky_cone.reach.min);
    FeatureScale feature_scale{.distances = {sky_cone.reach.max, 0}};
    double strongest = sky_cone.log_negligible;
    double middle = 0;
    Interval step{0, sky_cone.reach.min};
    for (int count = 0; count < steps; ++count) {
        step = {step.max, step.max * ratio};
        log_peak += 3 * log_step;
        const double r = std::clamp(-b / a, step.min, step.max);
        // The distance in sigmas is convex, so its tangent plane bounds it from below in the cone.
        const double sigmas = std::sqrt(std::max(1e-12, (a * r + 2 * b) * r + constant_));
        const double sideways = length(r * (pull - a * u) + (linear_ - b * u)) / sigmas;
        const double turn = sky_cone.cone.radius;
        const double gap =
            std::max(0.0, sigmas - step.max * turn * (sideways + turn / 2 * std::sqrt(a)));
        const double strength = log_peak - gap * gap / 2;
        if (strength > sky_cone.log_negligible) {
            feature_scale.distances = {std::min(feature_scale.distances.min, step.min), step.max};
        }
        if (strength > strongest) {
            strongest = strength;
            middle = r;
            feature_scale.log_peak = log_peak;
            feature_scale.gap = gap;
        }
    }
    if (!feature_scale.log_peak) {
        return {};
    }
    // Across the sky, a slanting sheet only shifts in distance, which the luminosity function
    // blurs.
    const double blurred =
        (dot(pull, pull) - a * a) / (a + 1 / (std::pow(sky_cone.blur * middle, 2) + 1e-12));
    feature_scale.angle = 1 / (middle * std::sqrt(std::max(across - blurred, 1e-12)));
    feature_scale.depth =
        1 / (middle * std::sqrt(a + sky_cone.cone.radius * (2 * length(pull - a * u) +
                                                            sky_cone.cone.radius * across)));
    return feature_scale;
}

Centreline straight_centreline(std::span<const double> values,
                               const Triple<dual::Constant, dual::Constant, dual::Constant>& axis,
                               const std::array<double, 3>& sigmas) {
    constexpr double longest = 30;
    const double degree = radians(values[3]);
    const double area = sigmas[1] * sigmas[2];
    const double stars = std::exp(values[0]) * 2 * std::numbers::pi * area * degree;
    const double half = std::min(longest, 2 * sigmas[0] / degree);
    return {[=, middle = values[3] * galactic_direction(values[1], values[2])](double along) {
                const double offset = along * degree;
                return Centreline::Section{
                    middle + offset * Vec3{axis.x.value, axis.y.value, axis.z.value},
                    std::sqrt(area), stars * std::exp(-std::pow(offset / sigmas[0], 2) / 2)};
            },
            {-half, half}};
}

}  // namespace mws::survey
