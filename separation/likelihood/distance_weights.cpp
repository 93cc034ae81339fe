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
      weights_(std::move(weights)),
      tables_(std::make_unique<Lazy<Vector>[]>(std::size_t{2} * DistanceGrids::tabulated_steps)) {}

void DistanceWeights::write(const DistanceRun& run, double* weights) const {
    const std::optional<std::size_t> table = DistanceGrids::table_of(run.grid);
    if (!table) {
        write_finer(run, weights);
        return;
    }
    const Vector& all = tables_[*table].get([&] {
        // The weights of panels that resolve the grid are a quadrature for what its nodes stand
        // for.
        const double widest =
            grids_.width(run.grid) * (run.grid.type == DistanceGrid::Type::comb ? 3 : 1);
        DistanceRun fine{grid_};
        while (grids_.width(fine.grid) > widest) {
            fine.grid.step += 2;
        }
        fine.count = grids_.size(fine.grid);
        Vector ln_r(fine.count);
        Vector fine_weights(fine.count);
        grids_.write(fine, ln_r.data());
        write_finer(fine, fine_weights.data());
        Vector made(grids_.size(run.grid));
        for (std::size_t node = 0; node < fine.count; ++node) {
            if (fine_weights[node] != 0) {
                grids_.spread(run.grid, {ln_r[node], fine_weights[node]}, made);
            }
        }
        return made;
    });
    std::copy_n(&all[run.first], run.count, weights);
}

void DistanceWeights::write_finer(const DistanceRun& run, double* weights) const {
    if (run.grid == grid_) {
        std::copy_n(&weights_[run.first], run.count, weights);
        return;
    }
    // Within one of its own panels, the selection is the polynomial that has those weights.
    static const Panels unit({0, 1}, 1, DistanceGrids::order);
    const std::span rule = legendre_rule(DistanceGrids::order);
    const unsigned halvings = (run.grid.step - grid_.step) / 2U;
    const double share = 1 / static_cast<double>(std::uint64_t{1} << halvings);
    std::array<double, DistanceGrids::order> polynomials{};
    for (std::uint64_t node = run.first; node < run.first + run.count; ++node) {
        const std::uint64_t panel = node / rule.size();
        const std::uint64_t coarse = panel >> halvings;
        unit.interpolate(share * (static_cast<double>(panel - (coarse << halvings)) +
                                  unit.node(node % rule.size())),
                         polynomials);
        double selection = 0;
        for (std::size_t at = 0; at < rule.size(); ++at) {
            selection += polynomials[at] * weights_[coarse * rule.size() + at] / rule[at].weight;
        }
        *weights++ = selection * share * rule[node % rule.size()].weight;
    }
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
