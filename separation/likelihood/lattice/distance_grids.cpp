#include "separation/likelihood/lattice/distance_grids.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace mws::survey {
namespace {

/// In ln r, at step 0.
constexpr double widest_distance_panel = 1.02;
constexpr double widest_blur = 0.5;
/// So many steps halve a comb's blur.
constexpr double comb_steps_to_halve = 3;
/// A comb's blur is at most this share of its component's sigma, so that the sigma may drift.
constexpr double greatest_blur = 0.75;
/// In blurs: a comb's spacing, at which its ripple stays under 2e-4, and the reach of its
/// Gaussians.
constexpr double comb_spacing = 0.8;
constexpr double comb_reach = 5.6;

}  // namespace

DistanceGrids::DistanceGrids(Interval ln_reach)
    : ln_reach_(ln_reach),
      top_count_(static_cast<std::uint64_t>(std::ceil(ln_reach.width() / widest_distance_panel))) {}

std::optional<std::size_t> DistanceGrids::table_of(DistanceGrid grid) {
    if (grid.type != DistanceGrid::Type::comb && grid.step >= tabulated_panel_steps) {
        return {};
    }
    return static_cast<std::size_t>(grid.type) * tabulated_steps + grid.step;
}

DistanceGrid DistanceGrids::panels_within(double width, bool apparent) const {
    DistanceGrid grid{apparent ? DistanceGrid::Type::apparent : DistanceGrid::Type::panels};
    while (grid.step<last_step&& this->width(grid)> width) {
        grid.step += grid.step + 1 < tabulated_panel_steps ? 1 : 2;
    }
    return grid;
}

std::optional<DistanceGrid> DistanceGrids::comb_for(double sigma) {
    const double step = std::max(
        0.0, std::ceil(comb_steps_to_halve * std::log2(widest_blur / (greatest_blur * sigma))));
    return step < tabulated_steps ? std::optional(DistanceGrid{DistanceGrid::Type::comb,
                                                               static_cast<std::uint8_t>(step)})
                                  : std::nullopt;
}

double DistanceGrids::blur_of(DistanceGrid grid) {
    static const auto blurs = [] {
        std::array<double, tabulated_steps> made{};
        for (std::size_t step = 0; step < made.size(); ++step) {
            made[step] = widest_blur * std::exp2(-static_cast<double>(step) / comb_steps_to_halve);
        }
        return made;
    }();
    return grid.type == DistanceGrid::Type::comb ? blurs[grid.step] : 0;
}

std::uint64_t DistanceGrids::size(DistanceGrid grid) const {
    if (grid.type == DistanceGrid::Type::comb) {
        return 2 * static_cast<std::uint64_t>((ln_reach_.middle() - start_of(grid)) / width(grid) +
                                              1.5);
    }
    return order *
           ((grid.step % 2 == 0 ? top_count_ : (3 * top_count_ + 1) / 2) << (grid.step / 2U));
}

double DistanceGrids::width(DistanceGrid grid) const {
    return grid.type == DistanceGrid::Type::comb
               ? comb_spacing * blur_of(grid)
               : ln_reach_.width() * order / static_cast<double>(size(grid));
}

double DistanceGrids::start_of(DistanceGrid grid) const {
    return ln_reach_.min - comb_reach * blur_of(grid);
}

void DistanceGrids::write(const DistanceRun& run, double* ln_r) const {
    const double start = start_of(run.grid);
    const double step = width(run.grid);
    const std::span rule = legendre_rule(order);
    for (std::uint64_t node = run.first; node < run.first + run.count; ++node) {
        const std::uint64_t panel = node / order;
        *ln_r++ = start +
                  step * (run.grid.type == DistanceGrid::Type::comb
                              ? static_cast<double>(node)
                              : static_cast<double>(panel) + (1 + rule[node % order].position) / 2);
    }
}

Interval DistanceGrids::span_of(const DistanceRun& run) const {
    const double step = width(run.grid) / (run.grid.type == DistanceGrid::Type::comb ? 1 : order);
    const double tail = comb_reach * blur_of(run.grid);
    return {start_of(run.grid) + step * static_cast<double>(run.first) - tail,
            start_of(run.grid) + step * static_cast<double>(run.first + run.count) + tail};
}

DistanceRun DistanceGrids::run_over(DistanceGrid grid, Interval distances) const {
    const std::uint64_t nodes = size(grid);
    const auto place_of = [&, step = width(grid)](double distance) {
        return (std::log(distance) - start_of(grid)) / step;
    };
    if (grid.type == DistanceGrid::Type::comb) {
        const auto last = static_cast<double>(nodes - 1);
        const auto first =
            static_cast<std::uint64_t>(std::clamp(std::ceil(place_of(distances.min)), 0.0, last)) /
            2 * 2;
        const auto end =
            static_cast<std::uint64_t>(std::clamp(place_of(distances.max), 0.0, last)) / 2 * 2 + 2;
        return {grid, first, std::max(end, first + 2) - first};
    }
    const auto panel_of = [&, last = nodes / order - 1](double distance) {
        return static_cast<std::uint64_t>(
            std::clamp(place_of(distance), 0.0, static_cast<double>(last)));
    };
    const std::uint64_t first = panel_of(distances.min);
    return {grid, first * order, (panel_of(distances.max) + 1 - first) * order};
}

void DistanceGrids::spread(DistanceGrid grid, WeightedPoint point,
                           std::span<double> weights) const {
    const double place = (point.position - start_of(grid)) / width(grid);
    if (grid.type != DistanceGrid::Type::comb) {
        const std::size_t last = weights.size() / order - 1;
        const auto panel =
            static_cast<std::size_t>(std::clamp(place, 0.0, static_cast<double>(last)));
        std::array<double, order> polynomials{};
        unit_.interpolate(place - static_cast<double>(panel), polynomials);
        for (std::size_t at = 0; at < order; ++at) {
            weights[panel * order + at] += point.weight * polynomials[at];
        }
        return;
    }
    constexpr double reach = comb_reach / comb_spacing;
    constexpr double falloff = comb_spacing * comb_spacing / 2;
    const double first = std::max(0.0, std::ceil(place - reach));
    const double offset = first - place;
    // From node to node, a Gaussian changes by a ratio that itself changes by a constant one.
    double value = point.weight * comb_spacing / std::sqrt(2 * std::numbers::pi) *
                   std::exp(-falloff * offset * offset);
    double ratio = std::exp(-falloff * (2 * offset + 1));
    const std::size_t end = std::min(weights.size(), static_cast<std::size_t>(place + reach) + 1);
    for (auto node = static_cast<std::size_t>(first); node < end; ++node) {
        weights[node] += value;
        value *= ratio;
        ratio *= std::exp(-2 * falloff);
    }
}

}  // namespace mws::survey
