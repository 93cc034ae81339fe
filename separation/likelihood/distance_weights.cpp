#include "separation/likelihood/distance_weights.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace mws::survey {
namespace {

/// Eight nodes integrate a piece of so many of the luminosity function's sigmas.
constexpr double sigmas_in_a_piece = 3.5;
/// In magnitudes. At 12 kpc the turnoff's luminosity function widens on this scale.
constexpr double longest_piece = 0.6;
/// Finer panels than these matter only to a cluster that the end of the magnitudes cuts through.
constexpr std::uint8_t finest_step = 12;

/// Calls `visit(position, weight)` for a composite Gauss rule over `whole`, whose pieces end at the
/// ascending `corners`, and are no longer than `longest`.
void for_each_node(Interval whole, std::span<const double> corners, double longest, auto visit) {
    auto corner = std::ranges::upper_bound(corners, whole.min);
    for (double start = whole.min; start < whole.max;) {
        const double end = corner != corners.end() && *corner < whole.max ? *corner++ : whole.max;
        const int pieces = static_cast<int>(std::ceil((end - start) / longest - 1e-9));
        const double half = (end - start) / (2 * pieces);
        for (int piece = 0; piece < pieces; ++piece) {
            for (const auto [position, weight] : legendre_rule(Depths::order)) {
                visit(start + half * (2 * piece + 1 + position), half * weight);
            }
        }
        start = end;
    }
}

}  // namespace

DistanceWeights::DistanceWeights(const DistanceGrids& grids, DistanceGrid grid, Vector weights)
    : grids_(grids),
      grid_(grid),
      panels_(grids.ln_reach(), grids.size(grid) / DistanceGrids::order, DistanceGrids::order),
      weights_(std::move(weights)),
      tables_(std::make_unique<Lazy<Vector>[]>(std::size_t{2} * DistanceGrids::tabulated_steps)) {}

void DistanceWeights::write(const DistanceRun& run, double* weights) const {
    if (const std::optional<std::size_t> table = DistanceGrids::table_of(run.grid)) {
        const Vector& all = tables_[*table].get([&] { return weights_of(run.grid); });
        std::copy_n(&all[run.first], run.count, weights);
        return;
    }
    // The selection is smooth over so narrow a panel.
    grids_.write(run, weights);
    const std::span rule = legendre_rule(DistanceGrids::order);
    for (std::uint64_t node = 0; node < run.count; ++node) {
        weights[node] = selection_at(weights[node]) * grids_.width(run.grid) / 2 *
                        rule[(run.first + node) % rule.size()].weight;
    }
}

Vector DistanceWeights::weights_of(DistanceGrid grid) const {
    // No piece of the quadrature may straddle the edge of a panel, on either grid.
    Vector edges;
    for (const DistanceGrid own : {grid_, grid}) {
        for (std::uint64_t node = 0;
             own.type == DistanceGrid::Type::panels && node < grids_.size(own);
             node += DistanceGrids::order) {
            edges.push_back(grids_.span_of({own, node, 0}).min);
        }
    }
    std::ranges::sort(edges);
    Vector made(grids_.size(grid));
    for_each_node(grids_.ln_reach(), edges, 3 * grids_.width(grid),
                  [&](double ln_r, double weight) {
                      grids_.spread(grid, {ln_r, weight * selection_at(ln_r)}, made);
                  });
    return made;
}

double DistanceWeights::selection_at(double ln_r) const {
    std::array<double, DistanceGrids::order> polynomials{};
    const std::size_t first = panels_.interpolate(ln_r, polynomials);
    const std::span rule = legendre_rule(DistanceGrids::order);
    double selection = 0;
    for (std::size_t at = 0; at < rule.size(); ++at) {
        selection += polynomials[at] * weights_[first + at] / rule[at].weight;
    }
    return selection * 2 / panels_.width();
}

SelectionResponse::SelectionResponse(const Field& field, Interval magnitudes, const Panels& nodes,
                                     const LuminosityFunction& luminosity_function,
                                     const Depths& depths)
    : grids_(depths.distances()) {
    const double reach = luminosity_function.reach();
    const double longest = std::min(longest_piece, sigmas_in_a_piece * luminosity_function.width());
    while (grid_.step < finest_step && magnitudes_per_e_fold * grids_.width(grid_) > longest) {
        grid_.step += 2;
    }
    Vector corners{magnitudes.min, magnitudes.max};
    for (const auto [magnitude, share] : field.completeness) {
        corners.push_back(magnitude);
    }
    std::ranges::sort(corners);
    // In ln r, the selection bends wherever an end or the middle of the spread meets a corner.
    Vector bends;
    for (const double magnitude : corners) {
        for (const double shift : {-reach, 0.0, reach}) {
            bends.push_back(luminosity_function.ln_distance_at(magnitude) + shift);
        }
    }
    std::ranges::sort(bends);

    const Panels distances(grids_.ln_reach(), grids_.size(grid_) / Depths::order, Depths::order);
    const double ln_unit = luminosity_function.ln_distance_at(0);
    const auto magnitude_of = [&](double ln_r) { return magnitudes_per_e_fold * (ln_r - ln_unit); };
    // The shape costs more than all else here, and the turnoff's varies slowly.
    std::vector<std::array<double, 2>> shapes(nodes.size());
    for (std::size_t at = 0; reach > 0 && at < nodes.size(); ++at) {
        const auto shape =
            luminosity_function.shape(luminosity_function.distance_at(nodes.node(at)));
        shapes[at] = {shape.near_falloff, 1 / shape.integral()};
    }
    const double far_falloff = reach > 0 ? luminosity_function.shape(1).far_falloff : 0;

    rows_.resize(distances.size());
    Vector response(nodes.size());
    std::array<double, Depths::order> polynomials{};
    const auto add = [&](double magnitude, double weight, double offset) {
        const std::size_t first = nodes.interpolate(magnitude, polynomials);
        if (reach > 0) {
            LuminosityFunction::Shape shape{0, far_falloff, reach};
            double norm = 0;
            for (std::size_t at = 0; at < Depths::order; ++at) {
                shape.near_falloff += polynomials[at] * shapes[first + at][0];
                norm += polynomials[at] * shapes[first + at][1];
            }
            weight *= norm * shape.at(offset);
        }
        weight *= listed_completeness(field, magnitude);
        for (std::size_t at = 0; at < Depths::order; ++at) {
            response[first + at] += weight * polynomials[at];
        }
    };
    const auto seen_from = [&](Interval ln_r) {
        return Interval{std::max(magnitudes.min, magnitude_of(ln_r.min - reach)),
                        std::min(magnitudes.max, magnitude_of(ln_r.max + reach))};
    };
    for (std::size_t panel = 0; panel < rows_.size(); panel += Depths::order) {
        const Interval span = grids_.span_of({grid_, panel, Depths::order});
        const Interval seen = seen_from(span);
        if (!(seen.width() > 0)) {
            continue;
        }
        const std::size_t first = nodes.panel_start(seen.min);
        const std::size_t count = nodes.panel_start(seen.max) + Depths::order - first;
        const std::span own = std::span(rows_).subspan(panel, Depths::order);
        std::ranges::fill(own, Row{first, Vector(count)});
        for_each_node(span, bends, span.width(), [&](double ln_r, double ln_r_weight) {
            std::fill_n(&response[first], count, 0);
            const double middle = magnitude_of(ln_r);
            if (reach == 0 && magnitudes.holds(middle)) {
                add(middle, magnitudes_per_e_fold, 0);
            }
            const Interval all = seen_from({ln_r, ln_r});
            for (const Interval side : {Interval{all.min, std::min(middle, all.max)},
                                        {std::max(middle, all.min), all.max}}) {
                for_each_node(side, corners, longest, [&](double magnitude, double weight) {
                    add(magnitude, weight, (middle - magnitude) / magnitudes_per_e_fold);
                });
            }
            distances.interpolate(ln_r, polynomials);
            for (std::size_t node = 0; node < Depths::order; ++node) {
                for (std::size_t at = 0; at < count; ++at) {
                    own[node].entries[at] += ln_r_weight * polynomials[node] * response[first + at];
                }
            }
        });
    }
}

DistanceWeights SelectionResponse::weights(std::span<const double> factors) const {
    Vector finest(rows_.size());
    std::ranges::transform(rows_, finest.begin(), [&](const Row& row) {
        return std::inner_product(row.entries.begin(), row.entries.end(), &factors[row.first], 0.0);
    });
    return {grids_, grid_, std::move(finest)};
}

}  // namespace mws::survey
