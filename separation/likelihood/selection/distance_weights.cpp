#include "separation/likelihood/selection/distance_weights.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "separation/model/selection/selection_function.hpp"

namespace mws::survey {
namespace {

/// Eight nodes integrate a piece of so many of the luminosity function's sigmas.
constexpr double sigmas_in_a_piece = 3.5;
/// In magnitudes. At 12 kpc the turnoff's luminosity function widens on this scale.
constexpr double longest_piece = 0.6;
/// Finer panels than these matter only to a cluster that the end of the magnitudes cuts through.
constexpr std::uint8_t finest_step = 12;
/// A luminosity function with more segments than this hardly bends at each.
constexpr std::size_t most_bending_segments = 16;

double longest_piece_of(const LuminosityFunction& luminosity_function) {
    return std::min(longest_piece, sigmas_in_a_piece * luminosity_function.width());
}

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
      tables_(std::make_unique<Lazy<Vector>[]>(DistanceGrids::tables)) {}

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
             own.type != DistanceGrid::Type::comb && node < grids_.size(own);
             node += DistanceGrids::order) {
            edges.push_back(grids_.span_of({own, node, 0}).min);
        }
    }
    std::ranges::sort(edges);
    Vector made(grids_.size(grid));
    const auto counts = [](double weight) { return weight != 0; };
    const std::size_t first = std::ranges::find_if(weights_, counts) - weights_.begin();
    const std::size_t end =
        weights_.rend() - std::find_if(weights_.rbegin(), weights_.rend(), counts);
    constexpr std::size_t order = DistanceGrids::order;
    const std::size_t end_panel = (end + order - 1) / order;
    const std::size_t first_panel = std::min(first / order, end_panel);
    for_each_node(grids_.span_of({grid_, first_panel * order, (end_panel - first_panel) * order}),
                  edges, 3 * grids_.width(grid), [&](double ln_r, double weight) {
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

SelectionResponse::SelectionResponse(std::vector<CompletenessPoint> completeness,
                                     Interval magnitudes, Panels nodes, bool jumps,
                                     const LuminosityFunction& luminosity_function,
                                     const Depths& depths)
    : field_{.completeness = std::move(completeness)},
      magnitudes_(magnitudes),
      nodes_(std::move(nodes)),
      jumps_(jumps),
      luminosity_function_(luminosity_function),
      grids_(depths.distances()) {
    forms_[1].grid.type = DistanceGrid::Type::apparent;
    for (Form& form : forms_) {
        const double longest =
            &form == &forms_[1] ? longest_piece / 2 : longest_piece_of(luminosity_function);
        while (form.grid.step < finest_step &&
               magnitudes_per_e_fold * grids_.width(form.grid) > longest) {
            form.grid.step += 2;
        }
        form.basis = std::make_unique<Lazy<DistanceWeights>[]>(nodes_.size());
    }
}

std::vector<SelectionResponse::Row> SelectionResponse::rows_on(DistanceGrid grid) const {
    const LuminosityFunction& luminosity_function = luminosity_function_;
    const double reach =
        grid.type == DistanceGrid::Type::apparent ? 0 : luminosity_function.reach();
    const double longest = longest_piece_of(luminosity_function);
    const std::span segments = std::span(luminosity_function.segments())
                                   .first(reach > 0 ? luminosity_function.segments().size() : 0);
    Vector corners{magnitudes_.min, magnitudes_.max};
    for (const auto [magnitude, share] : field_.completeness) {
        corners.push_back(magnitude);
    }
    const auto add_jumps = [&] {
        for (std::size_t panel = 1; jumps_ && panel < nodes_.size() / Depths::order; ++panel) {
            corners.push_back(magnitudes_.min + static_cast<double>(panel) * nodes_.width());
        }
    };
    // A luminosity function that the grid follows smooths the jumps over.
    const bool smoothed = reach > 0 && grid.step < finest_step;
    if (!smoothed) {
        add_jumps();
    }
    // In ln r, the selection bends wherever an end of a segment meets a corner.
    Vector shifts{segments.empty() ? 0 : segments.front().offsets.min};
    for (const LuminosityFunction::Segment& segment : segments) {
        if (segments.size() <= most_bending_segments || &segment == &segments.back()) {
            shifts.push_back(segment.offsets.max);
        }
    }
    Vector bends;
    for (const double magnitude : corners) {
        for (const double shift : shifts) {
            bends.push_back(luminosity_function.ln_distance_at(magnitude) + shift);
        }
    }
    std::ranges::sort(bends);
    if (smoothed) {
        add_jumps();
    }
    std::ranges::sort(corners);

    const Panels distances(grids_.ln_reach(), grids_.size(grid) / Depths::order, Depths::order);
    const double ln_unit = luminosity_function.ln_distance_at(0);
    const auto magnitude_of = [&](double ln_r) { return magnitudes_per_e_fold * (ln_r - ln_unit); };
    // The shape costs more than all else here, and the turnoff's varies slowly.
    std::vector<std::array<double, 2>> shapes(nodes_.size());
    for (std::size_t at = 0; reach > 0 && at < nodes_.size(); ++at) {
        const auto shape =
            luminosity_function.shape(luminosity_function.distance_at(nodes_.node(at)));
        shapes[at] = {shape.near_falloff, 1 / shape.integral()};
    }
    const double far_falloff = reach > 0 ? luminosity_function.shape(1).far_falloff : 0;

    std::vector<Row> rows(distances.size());
    Vector response(nodes_.size());
    std::array<double, Depths::order> polynomials{};
    const auto add = [&](double magnitude, double weight, double offset) {
        const std::size_t first = nodes_.interpolate(magnitude, polynomials);
        if (reach > 0) {
            LuminosityFunction::Shape shape{0, far_falloff, reach};
            double norm = 0;
            for (std::size_t at = 0; at < Depths::order; ++at) {
                shape.near_falloff += polynomials[at] * shapes[first + at][0];
                norm += polynomials[at] * shapes[first + at][1];
            }
            weight *= norm * shape.at(offset);
        }
        weight *= listed_completeness(field_, magnitude);
        for (std::size_t at = 0; at < Depths::order; ++at) {
            response[first + at] += weight * polynomials[at];
        }
    };
    const auto seen_from = [&](Interval ln_r) {
        return Interval{std::max(magnitudes_.min, magnitude_of(ln_r.min - reach)),
                        std::min(magnitudes_.max, magnitude_of(ln_r.max + reach))};
    };
    for (std::size_t panel = 0; panel < rows.size(); panel += Depths::order) {
        const Interval span = grids_.span_of({grid, panel, Depths::order});
        const Interval seen = seen_from(span);
        if (!(seen.width() > 0)) {
            continue;
        }
        const std::size_t first = nodes_.panel_start(seen.min);
        const std::size_t count = nodes_.panel_start(seen.max) + Depths::order - first;
        const std::span own = std::span(rows).subspan(panel, Depths::order);
        std::ranges::fill(own, Row{first, Vector(count)});
        for_each_node(span, bends, span.width(), [&](double ln_r, double ln_r_weight) {
            std::fill_n(&response[first], count, 0);
            const double middle = magnitude_of(ln_r);
            if (reach == 0 && magnitudes_.holds(middle)) {
                add(middle, magnitudes_per_e_fold, 0);
            }
            for (const LuminosityFunction::Segment& segment : segments) {
                const Interval own_magnitudes{
                    std::max(magnitudes_.min, magnitude_of(ln_r - segment.offsets.max)),
                    std::min(magnitudes_.max, magnitude_of(ln_r - segment.offsets.min))};
                for_each_node(
                    own_magnitudes, corners, longest, [&](double magnitude, double weight) {
                        const double offset = (middle - magnitude) / magnitudes_per_e_fold;
                        add(magnitude, weight * segment.at(offset), offset);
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
    return rows;
}

DistanceWeights SelectionResponse::weights(std::span<const double> factors,
                                           DistanceGrid grid) const {
    const Form& form = form_of(grid);
    const std::vector<Row>& rows = form.rows.get([&] { return rows_on(form.grid); });
    Vector finest(rows.size());
    std::ranges::transform(rows, finest.begin(), [&](const Row& row) {
        return std::inner_product(row.entries.begin(), row.entries.end(), &factors[row.first], 0.0);
    });
    return {grids_, form.grid, std::move(finest)};
}

const DistanceWeights& SelectionResponse::basis(std::size_t node, DistanceGrid grid) const {
    return form_of(grid).basis[node].get([&] {
        Vector unit(nodes_.size());
        unit[node] = 1;
        return weights(unit, grid);
    });
}

std::vector<kernels::LineValues> SelectionResponse::basis_on(kernels::IndexRange nodes,
                                                             const DistanceRun& run) const {
    constexpr std::uint64_t size = kernels::LineValues::size;
    std::vector<kernels::LineValues> rows;
    rows.reserve(nodes.size() * kernels::blocks_for(run.count));
    for (std::size_t node = nodes.first; node < nodes.end; ++node) {
        for (std::uint64_t done = 0; done < run.count; done += size) {
            basis(node, run.grid)
                .write({run.grid, run.first + done, std::min(size, run.count - done)},
                       rows.emplace_back().at);
        }
    }
    return rows;
}

kernels::IndexRange SelectionResponse::nodes_for(const DistanceRun& run) const {
    const Interval span = grids_.span_of(run);
    const double margin = luminosity_function_.reach() + grids_.width(form_of(run.grid).grid);
    const auto panel_at = [&](double ln_r) {
        return nodes_.panel_start(magnitudes_per_e_fold *
                                  (ln_r - luminosity_function_.ln_distance_at(0)));
    };
    return {panel_at(span.min - margin), panel_at(span.max + margin) + Depths::order};
}

}  // namespace mws::survey
