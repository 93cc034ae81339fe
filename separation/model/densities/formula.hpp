// Makes a kind from a formula. docs/surveys.md has an example.
#pragma once

#include <algorithm>
#include <array>
#include <utility>

#include "common/dual.hpp"
#include "kernels/vectorised.hpp"
#include "separation/model/survey/kind.hpp"

namespace mws::survey {

/// A Galactocentric position, in kpc.
struct Point {
    dual::Constant x;
    dual::Constant y;
    dual::Constant z;
};

template <class Shape, class DualShape, class ScaleIn, std::size_t... index>
class FormulaDensity final : public ComponentDensity {
public:
    FormulaDensity(double sun_distance, double ln_density, Shape shape, DualShape dual_shape,
                   ScaleIn scale_in, std::index_sequence<index...> /*values*/)
        : sun_distance_(sun_distance),
          ln_density_(ln_density),
          shape_(shape),
          dual_shape_(dual_shape),
          scale_in_(scale_in) {}

    [[nodiscard]] std::optional<FeatureScale> feature_scale(
        const SkyCone& sky_cone) const override {
        return scale_in_(sky_cone);
    }
    void at_points(const Sightlines& points, LineValues* channel) const override {
        fill<false>(shape_, points, channel);
    }
    void with_derivatives(const Sightlines& points, LineValues* channels,
                          LineValues* /*factors*/) const override {
        fill<true>(dual_shape_, points, channels);
    }

private:
    template <bool derivatives>
    void fill(const auto& log_shape, const Sightlines& points, LineValues* channels) const {
        kernels::vectorised(points.path, [&, log_shape] {
            const auto& [x, y, z] = points.directions;
            const std::size_t rows = points.r.size();
            for (std::size_t row = 0; row < rows; ++row) {
                // A local array cannot alias the inputs, so the compiler can vectorise the loop.
                LineValues made[derivatives ? 1 + sizeof...(index) : 1];
                for (std::size_t line = 0; line < LineValues::size; ++line) {
                    const double r = points.r[row].at[line];
                    const auto density =
                        exp(ln_density_ + log_shape(Point{{r * x.at[line] - sun_distance_},
                                                          {r * y.at[line]},
                                                          {r * z.at[line]}}));
                    made[0].at[line] = density.value;
                    if constexpr (derivatives) {
                        ((made[index + 1].at[line] = density.template by<1U << index>()), ...);
                    }
                }
                for (std::size_t channel = 0; channel < std::size(made); ++channel) {
                    channels[channel * rows + row] = made[channel];
                }
            }
        });
    }

    double sun_distance_;
    double ln_density_;
    Shape shape_;
    DualShape dual_shape_;
    ScaleIn scale_in_;
};

/// `Formula::log_shape(sun_distance, values...)` returns a function from a Point to the logarithm
/// of the shape. `Formula::feature_scale(sun_distance, ln_density, values...)` takes plain numbers,
/// and returns a function from a SkyCone to a FeatureScale.
template <class Formula, std::size_t... index>
std::unique_ptr<ComponentDensity> formula_density(std::span<const double> values, double sun,
                                                  std::index_sequence<index...> /*all*/) {
    return std::unique_ptr<ComponentDensity>(new FormulaDensity(
        sun, values[0], Formula::log_shape(sun, dual::Constant{values[index + 1]}...),
        Formula::log_shape(sun, dual::Dual<1U << index>{values[index + 1], {1}}...),
        Formula::feature_scale(sun, values[0], values[index + 1]...),
        std::index_sequence<index...>{}));
}

/// `quantities` are those after ln_density, and have `count` values in all.
template <class Formula, std::size_t count>
Kind formula_kind(std::string name, std::vector<Quantity> quantities) {
    quantities.insert(quantities.begin(), ln_density_quantity());
    return {std::move(name), std::move(quantities),
            [](std::span<const double> values, const StreamFrame&, double sun_distance) {
                return formula_density<Formula>(values, sun_distance,
                                                std::make_index_sequence<count>{});
            }};
}

inline Quantity positive(std::string name, std::string unit, std::optional<double> usual,
                         Interval bounds, double leeway = 0) {
    return {std::move(name), std::move(unit), usual, bounds, Quantity::Scale::logarithmic, leeway};
}

inline Quantity angle(std::string name, std::optional<double> usual, double stride = 20) {
    return {std::move(name), "deg", usual, {}, Quantity::Scale::angle, 0, stride};
}

/// The scale of a density with a cusp or kink `angle` radians from the cone's middle.
inline FeatureScale scale_beside_cusp(const SkyCone& sky_cone, double angle, double squeeze = 1) {
    // A singularity at a distance d is as hard to interpolate as a Gaussian with sigma = d / 2.
    constexpr double like_gaussian = 0.5;
    const double width = like_gaussian * squeeze * (angle - sky_cone.cone.radius);
    return {std::max(width, radians(1)), std::max(width, 0.06), sky_cone.reach};
}

}  // namespace mws::survey
