// Makes a kind from a formula. docs/surveys.md has an example.
#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include "separation/model/densities/stages.hpp"
#include "separation/model/sky/cone.hpp"

namespace mws::survey {

/// The stages of ln(density). `shape` is Stages, or a function from a Point to the shape's
/// logarithm.
auto stages_of(Sun sun, auto ln_density, const auto& shape) {
    if constexpr (requires { shape.on_line; }) {
        return Stages{shape.on_line,
                      [ln_density, at_point = shape.at_point](auto... arguments) {
                          return ln_density + at_point(arguments...);
                      },
                      shape.peak};
    } else {
        return Stages{[](const Point& u) { return std::tuple{u.x, u.y, u.z}; },
                      [=](auto r, auto /*ln_r*/, auto x, auto y, auto z) {
                          return ln_density +
                                 shape(Point{r * x - sun.distance, r * y, r * z + sun.height});
                      }};
    }
}

template <std::size_t values, class Plain, class WithDerivatives>
class FormulaSightlines final : public Sightlines {
public:
    static constexpr bool peaked = !std::is_null_pointer_v<decltype(Plain::peak)>;

    FormulaSightlines(const kernels::CpuPath& path, const Plain& plain, const WithDerivatives& dual)
        : path_(path), plain_(plain), dual_(dual), points_(path, plain.at_point, dual.at_point) {}

    void aim(const kernels::TileLines& lines) override {
        lines_ = &lines;
        kernels::vectorised(path_, [&, on_line = plain_.on_line] {
            points_.aim([&](std::size_t line) { return on_line(direction(line)); });
        });
    }
    void at_points(const Distances& points, LineValues* densities) override {
        points_.at_points(points, densities);
    }
    void add_points(const Distances& points, const LineValues* weights,
                    LineValues* densities) override {
        points_.add_points(points, weights, densities);
    }

    void add_derivatives(const LineValues& factor, LineValues* by_value) override {
        if (!points_.has_sums()) {
            return;
        }
        kernels::vectorised(path_, [&, on_line = dual_.on_line] {
            kernels::for_each_line([&](std::size_t line) {
                const auto sum = factor.at[line] * points_.sum_on(line, on_line(direction(line)));
                [&]<std::size_t... at>(std::index_sequence<at...>) {
                    ((by_value[at].at[line] += sum.template by<1U << at>()), ...);
                }(std::make_index_sequence<values>{});
            });
        });
    }

    [[nodiscard]] DepthPeak peak() const override {
        DepthPeak found{};
        if constexpr (peaked) {
            kernels::vectorised(path_, [&, peak = plain_.peak] {
                DepthPeak made;
                for (std::size_t line = 0; line < LineValues::size; ++line) {
                    const auto [ln_r, sigma] = points_.with_coefficients(line, peak);
                    made.ln_r.at[line] = ln_r;
                    made.sigma.at[line] = sigma;
                }
                found = made;
            });
        }
        return found;
    }

private:
    [[nodiscard]] Point direction(std::size_t line) const {
        return {{lines_->x.at[line]}, {lines_->y.at[line]}, {lines_->z.at[line]}};
    }

    const kernels::CpuPath& path_;
    const Plain& plain_;
    const WithDerivatives& dual_;
    const kernels::TileLines* lines_ = nullptr;
    PointStage<values, decltype(Plain::at_point), decltype(WithDerivatives::at_point),
               std::invoke_result_t<decltype(WithDerivatives::on_line), Point>>
        points_;
};

template <class Plain, class WithDerivatives, class ScaleIn, std::size_t... index>
class FormulaDensity final : public ComponentDensity {
public:
    FormulaDensity(Plain plain, WithDerivatives dual, ScaleIn scale_in,
                   std::index_sequence<index...> /*values*/)
        : plain_(plain), dual_(dual), scale_in_(scale_in) {}

    [[nodiscard]] std::optional<FeatureScale> feature_scale(
        const SkyCone& sky_cone) const override {
        return scale_in_(sky_cone);
    }
    [[nodiscard]] bool has_peak() const override { return Lines::peaked; }
    [[nodiscard]] std::optional<Core> core() const override {
        if constexpr (requires { scale_in_.core; }) {
            return scale_in_.core;
        } else {
            return {};
        }
    }
    [[nodiscard]] std::unique_ptr<Sightlines> sightlines(const kernels::CpuPath& path,
                                                         double /*lent_blur*/) const override {
        return std::make_unique<Lines>(path, plain_, dual_);
    }

private:
    using Lines = FormulaSightlines<1 + sizeof...(index), Plain, WithDerivatives>;

    Plain plain_;
    WithDerivatives dual_;
    ScaleIn scale_in_;
};

/// `Formula::log_shape(sun_distance, values...)` returns the `shape` of stages_of.
/// `Formula::feature_scale(sun_distance, ln_density, values...)` takes plain numbers, and returns a
/// function from a SkyCone to a FeatureScale. That may have a member `core`.
template <class Formula, std::size_t... index>
std::unique_ptr<ComponentDensity> formula_density(std::span<const double> values, Sun sun,
                                                  std::index_sequence<index...> /*all*/) {
    return std::unique_ptr<ComponentDensity>(new FormulaDensity(
        stages_of(sun, dual::Constant{values[0]},
                  Formula::log_shape(sun.distance, dual::Constant{values[index + 1]}...)),
        stages_of(
            sun, dual::Dual<1>{values[0], {1}},
            Formula::log_shape(sun.distance, dual::Dual<2U << index>{values[index + 1], {1}}...)),
        Formula::feature_scale(sun.distance, values[0], values[index + 1]...),
        std::index_sequence<index...>{}));
}

/// `quantities` are those after ln_density, and have `count` values in all.
template <class Formula, std::size_t count>
Kind formula_kind(std::string name, std::vector<Quantity> quantities) {
    quantities.insert(quantities.begin(), ln_density_quantity());
    return {std::move(name), std::move(quantities),
            [](std::span<const double> values, const StreamFrame&, Sun sun) {
                return formula_density<Formula>(values, sun, std::make_index_sequence<count>{});
            }};
}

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
