#include "separation/model/densities/kinds/gaussian.hpp"

namespace mws::survey {

LogDensity gaussian_at(const Point& at, const Triple& centre, std::span<const Triple> axes) {
    const SquaresOnLine squares(axes, Symbol(-1) * centre, at.direction);
    // Times r^3, the Gaussian about `middle` peaks where bend r (r - middle) = 3. A line that is
    // nearly parallel to a tube gets a broad one.
    const Symbol eased = squares.bend + 1e-8;
    const Symbol middle = squares.nearest * squares.bend / eased;
    const Symbol root = sqrt(square(middle) + 12 / eased);
    const Symbol r = max((middle + root) / 2, 1e-6);
    return {squares.at(at.r, -0.5, 0), {{log(r), 1 / sqrt(eased * r * root)}}};
}

void limit_gaussian_drifts(std::span<const double> values, std::span<double> drifts,
                           kernels::IndexRange sigmas, double length) {
    const double shift =
        thin_drift * std::ranges::min(values.subspan(sigmas.first, sigmas.end - sigmas.first));
    for (std::size_t at = 1; at < values.size(); ++at) {
        const bool is_sigma = at >= sigmas.first && at < sigmas.end;
        drifts[at] = is_sigma  ? width_drift * values[at]
                     : at == 3 ? shift
                               : degrees(shift / (at < 3 ? values[3] : length));
    }
}

void GaussianScale::add_axis(Vec3 axis, Vec3 centre) {
    const double offset = dot(axis, centre);
    quadratic_ = {quadratic_[0] + axis.x * axis, quadratic_[1] + axis.y * axis,
                  quadratic_[2] + axis.z * axis};
    linear_ = linear_ - offset * axis;
    constant_ += offset * offset;
}

std::optional<FeatureScale> GaussianScale::operator()(const SkyCone& sky_cone) const {
    // Along the cone's middle, the sum of squares is a r^2 + 2 b r + constant.
    const Vec3 u = sky_cone.cone.middle;
    const Vec3 pull{dot(quadratic_[0], u), dot(quadratic_[1], u), dot(quadratic_[2], u)};
    const double a = std::max(dot(pull, u), 1e-12);
    const double b = dot(linear_, u);
    const double across = std::max(quadratic_[0].x + quadratic_[1].y + quadratic_[2].z - a, 1e-12);

    const double turn = sky_cone.cone.radius;
    const Vec3 bent = pull - a * u;
    const Vec3 aside = linear_ - b * u;
    const double nearest = -b / a;
    const double curved = turn / 2 * std::sqrt(a);
    // The distance in sigmas is convex, so its tangent plane bounds it from below in the cone.
    const auto gap_in = [&](const Interval& step) {
        const double r = branch_free::clamp(nearest, step.min, step.max);
        const double squared = (a * r + 2 * b) * r + constant_;
        const double sigmas = std::sqrt(squared > 1e-12 ? squared : 1e-12);
        const double sideways = length(r * bent + aside) / sigmas;
        const double gap = sigmas - step.max * turn * (sideways + curved);
        return gap > 0 ? gap : 0;
    };
    if (const double gap = gap_in(sky_cone.reach);
        ln_density_ + 3 * std::log(sky_cone.reach.max) - gap * gap / 2 <= sky_cone.log_negligible) {
        return {};
    }

    constexpr int steps = 16;
    FeatureScale feature_scale{.distances = sky_cone.reach};
    double middle = 0;
    // What is thin lies within a few steps, which are then searched in finer ones.
    for (bool narrowed = true; narrowed;) {
        const Interval whole = feature_scale.distances;
        const double log_step = std::log(whole.max / whole.min) / steps;
        const double ratio = std::exp(log_step);
        double log_peak = ln_density_ + 3 * std::log(whole.min);
        double strongest = sky_cone.log_negligible;
        int found = 0;
        feature_scale = {.distances = {whole.max, 0}};
        std::array<double, steps + 1> edges{whole.min};
        for (int count = 0; count < steps; ++count) {
            edges[count + 1] = edges[count] * ratio;
        }
        // In a loop of their own, the square roots do not wait for each other.
        std::array<double, steps> gaps{};
        for (int count = 0; count < steps; ++count) {
            gaps[count] = gap_in({edges[count], edges[count + 1]});
        }
        for (int count = 0; count < steps; ++count) {
            const Interval step{edges[count], edges[count + 1]};
            log_peak += 3 * log_step;
            const double gap = gaps[count];
            const double strength = log_peak - gap * gap / 2;
            if (strength > sky_cone.log_negligible) {
                feature_scale.distances = {std::min(feature_scale.distances.min, step.min),
                                           step.max};
                ++found;
            }
            if (strength > strongest) {
                strongest = strength;
                middle = std::clamp(nearest, step.min, step.max);
                feature_scale.log_peak = log_peak;
                feature_scale.gap = gap;
            }
        }
        if (found == 0) {
            return {};
        }
        narrowed = found <= 3 && log_step * middle * std::sqrt(a) > 3 &&
                   feature_scale.distances.width() < whole.width() / 2;
    }
    // Across the sky, a slanting sheet only shifts in distance, which the luminosity function
    // blurs.
    const double blurred =
        (dot(pull, pull) - a * a) / (a + 1 / (std::pow(sky_cone.blur * middle, 2) + 1e-12));
    feature_scale.angle = 1 / (middle * std::sqrt(std::max(across - blurred, 1e-12)));
    feature_scale.depth = 1 / (middle * std::sqrt(a + turn * (2 * length(bent) + turn * across)));
    feature_scale.greatest_depth =
        1 / (middle * std::sqrt(std::max(a - 2 * turn * length(bent), 1e-12)));
    return feature_scale;
}

Centreline straight_centreline(std::span<const double> values, const Triple& axis,
                               const std::array<double, 3>& sigmas) {
    constexpr double longest = 30;
    const double degree = radians(values[3]);
    const double area = sigmas[1] * sigmas[2];
    const double stars = std::exp(values[0]) * 2 * std::numbers::pi * area * degree;
    const double half = std::min(longest, 2 * sigmas[0] / degree);
    return {[=, middle = values[3] * galactic_direction(values[1], values[2])](double along) {
                const double offset = along * degree;
                return Centreline::Section{middle + offset * plain(axis), std::sqrt(area),
                                           stars * std::exp(-std::pow(offset / sigmas[0], 2) / 2)};
            },
            {-half, half}};
}

}  // namespace mws::survey
