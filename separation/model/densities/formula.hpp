// Makes a kind from a formula. docs/surveys.md has an example.
#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include "separation/model/densities/density.hpp"
#include "separation/model/sky/cone.hpp"

namespace mws::survey {

/// `Formula::log_shape(sun_distance, values...)` takes symbols, and returns a function from a Point
/// to the shape's logarithm, or to a LogDensity of that.
/// `Formula::feature_scale(sun_distance, ln_density, values...)` takes plain numbers, and returns a
/// function from a SkyCone to a FeatureScale. That may have a member `core`.
template <class Formula, std::size_t... index>
class FormulaDensity final : public ComponentDensity {
public:
    FormulaDensity(std::span<const double> values, Sun sun)
        : sun_(sun.distance),
          scale_in_(Formula::feature_scale(sun.distance, values[0], values[index + 1]...)) {}

    [[nodiscard]] std::optional<FeatureScale> feature_scale(
        const SkyCone& sky_cone) const override {
        return scale_in_(sky_cone);
    }
    [[nodiscard]] std::optional<Core> core() const override {
        if constexpr (requires { scale_in_.core; }) {
            return scale_in_.core;
        } else {
            return {};
        }
    }
    [[nodiscard]] LogDensity traced(kernels::Tape& tape, const Point& at) const override {
        const LogDensity shape = Formula::log_shape(sun_, tape.value(index + 1)...)(at);
        return {shape.log + tape.value(0) + 3 * at.ln_r, shape.peak};
    }

private:
    double sun_;
    decltype(Formula::feature_scale(0.0, 0.0, static_cast<double>(index)...)) scale_in_;
};

/// `quantities` are those after ln_density, and have `count` values in all.
template <class Formula, std::size_t count>
Kind formula_kind(std::string name, std::vector<Quantity> quantities) {
    quantities.insert(quantities.begin(), ln_density_quantity());
    return {std::move(name), std::move(quantities),
            [](std::span<const double> values, const StreamFrame&, Sun sun) {
                return [&]<std::size_t... index>(std::index_sequence<index...>) {
                    return std::make_unique<FormulaDensity<Formula, index...>>(values, sun);
                }(std::make_index_sequence<count>{});
            }};
}

/// Along a line, a sum of squares is least + bend (r - nearest)^2. Unlike the expanded quadratic,
/// this form loses no digits.
class SquaresOnLine {
public:
    /// Of dot(origin + r direction, axis), over the axes.
    SquaresOnLine(std::span<const Triple> axes, const Triple& origin, const Triple& direction) {
        Symbol pull;
        for (const Triple& axis : axes) {
            bend = bend + square(dot(axis, direction));
            pull = pull + dot(axis, direction) * dot(axis, origin);
        }
        // The sum is the same about any point, so the derivatives may hold this one still.
        nearest = (pull / (-1e-24 - bend)).with_slopes({});
        for (const Triple& axis : axes) {
            const Symbol rest = dot(axis, direction) * nearest + dot(axis, origin);
            least = least + square(rest);
            tilt_ = tilt_ + rest * dot(axis, direction);
        }
    }

    /// level + scale × the sum, at that distance.
    [[nodiscard]] Symbol at(Symbol r, double scale, Symbol level) const {
        const Symbol offset = r - nearest;
        const Symbol floor = scale * least + level;
        return (scale * bend * square(offset) + floor)
            .with_slopes({{floor, 1},
                          {bend, scale * square(offset)},
                          {tilt_, 2 * scale * offset},
                          {r, 2 * scale * bend * offset}});
    }

    Symbol least;
    Symbol bend;
    Symbol nearest;

private:
    /// Half the sum's slope at `nearest`. It is 0, but its derivatives are not.
    Symbol tilt_;
};

inline Quantity positive(std::string name, std::string unit, std::optional<double> usual,
                         Interval bounds, double leeway = 0) {
    return {std::move(name), std::move(unit), usual, bounds, Quantity::Scale::logarithmic, leeway};
}

inline Quantity angle(std::string name, std::optional<double> usual, double stride = 20) {
    return {std::move(name), "deg", usual, {}, Quantity::Scale::angle, 0, stride};
}

/// A plan holds while something thin moves by this share of its sigma, or its sigma changes by
/// that.
inline constexpr double thin_drift = 0.4;
inline constexpr double width_drift = 0.1;

/// A singularity at a distance d is as hard to interpolate as a Gaussian with sigma = d / 2.
inline constexpr double singularity_as_gaussian = 0.5;

inline bool meets_plane(const Cone& cone) { return std::abs(cone.middle.z) <= cone.radius; }

/// The scale of a density that may have a cusp at the Galaxy's centre. `squeeze` is under 1 if it
/// is flattened.
inline FeatureScale scale_beside_centre(const SkyCone& sky_cone, Sun sun, double squeeze) {
    const double angle = gap_between(sky_cone.cone, sun.centre());
    const double ratio =
        std::max(sky_cone.reach.min / sun.distance, sun.distance / sky_cone.reach.max);
    const double depth = ratio > 1 ? std::log(ratio) : 0;
    const double distance = std::sqrt(angle * angle + depth * depth);
    const double width = singularity_as_gaussian * squeeze * distance;
    return {.angle = width, .depth = width, .distances = sky_cone.reach, .cusp = distance < 0.3};
}

}  // namespace mws::survey
