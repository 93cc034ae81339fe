#include "separation/analysis/halo_figures.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "common/gauss_rule.hpp"
#include "separation/analysis/jacobian.hpp"
#include "separation/likelihood/rate_model.hpp"

namespace mws {
namespace {

using survey::HaloShape;

/// The whole shell's stars, from one octant in the halo's own axes.
double stars_between(const HaloShape& halo, Interval radii) {
    // In ln r. The sharpest break is about a tenth of this wide.
    constexpr double widest_panel = 0.8;
    const std::span rule = legendre_rule(16);
    const double depth = std::log(radii.max / radii.min);
    const int panels = static_cast<int>(std::ceil(depth / widest_panel));
    double sum = 0;
    for (int panel = 0; panel < panels; ++panel) {
        for (const WeightedPoint& out : rule) {
            const double r =
                radii.min * std::exp(depth * (panel + (1 + out.position) / 2) / panels);
            const double q = halo.q(r);
            for (const WeightedPoint& up : rule) {
                const double z = (1 + up.position) / 2;
                for (const WeightedPoint& around : rule) {
                    const double angle = radians(45 * (1 + around.position));
                    const double level = std::hypot(std::cos(angle), std::sin(angle) / halo.p);
                    const double s = r * std::hypot(std::sqrt(1 - z * z) * level, z / q);
                    sum += out.weight * up.weight * around.weight * r * r * r *
                           std::exp(halo.log_density(s));
                }
            }
        }
    }
    return std::numbers::pi / 2 * depth / panels * sum;
}

/// `figures` gives them for a shape. Differences of the first `angles` are taken modulo 360.
Measured measured(const Estimate& estimate, std::size_t component, std::size_t angles,
                  const std::function<Vector(const HaloShape&)>& figures) {
    const survey::Survey& model = estimate.evaluator.survey();
    const kernels::IndexRange own =
        survey::RateModel(estimate.evaluator.catalogue(), model).values_of(component);
    const auto of_vector = [&](const Vector& vector) {
        return figures(model.components[component].kind->halo(
            std::span(vector).subspan(own.first, own.size())));
    };
    const Vector vector = vector_of(model);
    Measured made{of_vector(vector)};
    std::vector<std::string> units(angles, "deg");
    units.resize(made.values.size());
    made.errors = estimate.covariance.empty()
                      ? Vector(units.size(), std::numeric_limits<double>::quiet_NaN())
                      : errors_of(jacobian_of(of_vector, units, vector, estimate.covariance, own),
                                  estimate.covariance);
    return made;
}

}  // namespace

Measured halo_figures(const Estimate& estimate, std::size_t component, Interval radii) {
    const auto lengths_of = [&](const HaloShape& halo) {
        return std::array{1.0, halo.p, halo.q(std::sqrt(radii.min * radii.max))};
    };
    // Which axis is the longest, and which end of it is meant, must hold through the differences.
    const survey::Component& own = estimate.evaluator.survey().components[component];
    const HaloShape best = own.kind->halo(values_of(own));
    const std::array best_lengths = lengths_of(best);
    std::array<std::size_t, 3> order{0, 1, 2};
    std::ranges::stable_sort(order, std::greater{}, [&](auto axis) { return best_lengths[axis]; });
    const double end = best_lengths[order[0]] == best_lengths[order[1]]
                           ? std::numeric_limits<double>::quiet_NaN()
                           : (best.axes[order[0]].x < 0 ? -1 : 1);
    return measured(estimate, component, 2, [&](const HaloShape& halo) {
        const std::array lengths = lengths_of(halo);
        const auto [azimuth, rise] = galactic_angles(end * halo.axes[order[0]]);
        return Vector{90 - rise,
                      std::remainder(azimuth, 360),
                      halo.inner_slope,
                      halo.outer_slope,
                      halo.break_radius,
                      lengths[order[1]] / lengths[order[0]],
                      lengths[order[2]] / lengths[order[0]],
                      stars_between(halo, radii)};
    });
}

Measured halo_profile(const Estimate& estimate, std::size_t component, const Vector& radii) {
    return measured(estimate, component, 0, [&](const HaloShape& halo) {
        Vector figures;
        std::ranges::transform(radii, std::back_inserter(figures), halo.log_density);
        std::ranges::transform(radii, std::back_inserter(figures), halo.q);
        return figures;
    });
}

}  // namespace mws
