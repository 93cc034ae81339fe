#include "separation/likelihood/star_rates.hpp"

#include <algorithm>
#include <cmath>

#include "common/branch_free.hpp"
#include "kernels/vectorised.hpp"
#include "separation/likelihood/convolver.hpp"

namespace mws::survey {
namespace {

/// The true distances and weights of one block of stars, at each node of the luminosity function.
struct SpreadPoints {
    explicit SpreadPoints(const LuminosityFunction& own)
        : luminosity_function(own), r(own.nodes().size()), ln_r(r.size()), weights(r.size()) {}

    void aim(std::span<const CountedStar> block, const kernels::CpuPath& path) {
        LineValues apparent;
        LineValues falloff;
        for (std::size_t line = 0; line < LineValues::size; ++line) {
            const CountedStar& star = block[std::min(line, block.size() - 1)];
            lines.set(line, star.direction);
            apparent.at[line] = luminosity_function.distance_at(star.magnitude);
            falloff.at[line] = luminosity_function.falloff(star.magnitude);
        }
        const auto [nearest, farthest] = std::ranges::minmax(apparent.at);
        distances = {nearest, farthest};
        kernels::vectorised(path, [&] {
            const LineValues ln_apparent = kernels::on_each_line(
                [&](auto line) { return branch_free::log(apparent.at[line]); });
            total = {};
            for (std::size_t row = 0; row < r.size(); ++row) {
                const LuminosityFunction::Node node = luminosity_function.nodes()[row];
                const double shift = branch_free::log(node.ratio);
                const LineValues weight = kernels::on_each_line([&](auto line) {
                    return node.weight * branch_free::exp(-falloff.at[line] * node.t_squared);
                });
                r[row] = kernels::on_each_line(
                    [&](auto line) { return node.ratio * apparent.at[line]; });
                ln_r[row] =
                    kernels::on_each_line([&](auto line) { return shift + ln_apparent.at[line]; });
                weights[row] = weight * r[row] * r[row] * r[row];
                add_scaled(total, 1, weight);
            }
        });
    }

    /// The rows in which some star reaches those true distances.
    [[nodiscard]] kernels::IndexRange rows_within(const Interval& reach) const {
        const auto row_at = [&](double ratio) -> std::size_t {
            return std::ranges::lower_bound(luminosity_function.nodes(), ratio, {},
                                            &LuminosityFunction::Node::ratio) -
                   luminosity_function.nodes().begin();
        };
        return {row_at(reach.min / distances.max * (1 - 1e-9)),
                row_at(reach.max / distances.min * (1 + 1e-9))};
    }

    const LuminosityFunction& luminosity_function;
    kernels::TileLines lines{};
    Interval distances;
    std::vector<LineValues> r;
    std::vector<LineValues> ln_r;
    /// The node's weight times r^3, not yet divided by `total`.
    std::vector<LineValues> weights;
    LineValues total{};
};

}  // namespace

std::vector<double> seen_at(const RateModel& rate_model, const Population& population,
                            std::span<const CountedStar> stars, const kernels::CpuPath& path) {
    const std::size_t components = rate_model.densities.size();
    std::vector<double> seen(stars.size() * components);
    SpreadPoints points(population.luminosity_function);
    std::vector<LineValues> densities(points.r.size());
    for (std::size_t first = 0; first < stars.size(); first += LineValues::size) {
        const auto block = stars.subspan(first, std::min(LineValues::size, stars.size() - first));
        points.aim(block, path);
        const SkyCone sky_cone{cone_about(block, &CountedStar::direction),
                               population.lattice->reach(), log_nothing};
        for (std::size_t component = 0; component < components; ++component) {
            const std::optional<FeatureScale> feature_scale =
                rate_model.densities[component]->feature_scale(sky_cone);
            const kernels::IndexRange rows = feature_scale
                                                 ? points.rows_within(feature_scale->distances)
                                                 : kernels::IndexRange{};
            if (rows.end <= rows.first) {
                continue;
            }
            rate_model.densities[component]->at_points(
                {path, points.lines, std::span(points.r).subspan(rows.first, size_of(rows)),
                 std::span(points.ln_r).subspan(rows.first, size_of(rows))},
                densities.data());
            LineValues sums;
            path.kernels->sum_products(densities.data(), &points.weights[rows.first], size_of(rows),
                                       sums);
            for (std::size_t line = 0; line < block.size(); ++line) {
                seen[(first + line) * components + component] =
                    sums.at[line] / points.total.at[line];
            }
        }
    }
    return seen;
}

}  // namespace mws::survey
