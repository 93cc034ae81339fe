#include "separation/likelihood/cells.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace mws::survey {
namespace {

constexpr std::size_t run_of_cells = 16;

/// Weights by bin and node, such that the rate's integral over a bin is Σ weight × seen.
std::vector<Vector> bin_weights(const Field& field, const LuminosityFunction& luminosity_function,
                                const Panels& nodes, const Vector& edges) {
    const std::vector<WeightedPoint> rule = gauss_legendre(12);
    std::vector<Vector> weights(edges.size() - 1, Vector(nodes.size()));
    std::array<double, Depths::order> polynomials{};
    for (std::size_t bin = 0; bin < weights.size(); ++bin) {
        for (const auto [magnitude, weight] :
             rule_between_corners(field, {edges[bin], edges[bin + 1]}, rule)) {
            const double detected = weight * detected_at(field, luminosity_function, magnitude);
            const std::size_t first = nodes.interpolate(magnitude, polynomials);
            for (std::size_t at = 0; at < polynomials.size(); ++at) {
                weights[bin][first + at] += detected * polynomials[at];
            }
        }
    }
    return weights;
}

}  // namespace

Cells::Cells(const Population& population, double size, kernels::CpuBackend& cpu)
    : population_(population),
      size_(size),
      magnitude_level_(population.luminosity_function.width() > 0.25 ? 2 : 3),
      sampling_(population.sky.sampling(size, [&] { cpu.pulse(); })) {
    for (std::size_t at = 0; at < sampling_.samples.size(); ++at) {
        const auto& [direction, area, piece] = sampling_.samples[at];
        const Sampling::FieldPiece& own = sampling_.pieces[piece];
        if (cells_.empty() || cells_.back().field != own.field ||
            sampling_.pieces[cells_.back().pieces.first].cell != own.cell) {
            cells_.push_back({own.field, {piece}, {at}});
        }
        cells_.back().pieces.end = piece + 1;
        cells_.back().samples.end = at + 1;
        cells_.back().area += area;
    }
    for (Cell& cell : cells_) {
        cell.cone = cone_about(
            std::span(sampling_.samples).subspan(cell.samples.first, size_of(cell.samples)),
            &Sampling::Sample::direction);
    }
}

std::optional<std::size_t> Cells::cell_of(const CountedStar& star) const {
    using Key = std::pair<std::size_t, std::uint64_t>;
    const Key key{star.field, population_.sky.region(star.field).cell_of(star.direction, size_)};
    const auto key_of = [&](const Cell& cell) {
        return Key{cell.field, sampling_.pieces[cell.pieces.first].cell};
    };
    const auto found = std::ranges::lower_bound(cells_, key, {}, key_of);
    return found != cells_.end() && key_of(*found) == key
               ? std::optional<std::size_t>(found - cells_.begin())
               : std::nullopt;
}

void Cells::look(const RateModel& rate_model, kernels::CpuBackend& cpu, const Visit& visit,
                 bool derivatives) const {
    cpu.for_each((cells_.size() + run_of_cells - 1) / run_of_cells, [&](std::size_t run) {
        Convolver convolver(rate_model, population_, cpu.path());
        for (std::size_t at = run * run_of_cells;
             at < std::min(cells_.size(), (run + 1) * run_of_cells); ++at) {
            const Cell& cell = cells_[at];
            View view = close_view(rate_model, population_, cell.cone);
            view.magnitude_level = magnitude_level_;
            for (std::size_t first = cell.samples.first; first < cell.samples.end;
                 first += LineValues::size) {
                cpu.pulse();
                kernels::TileLines lines{};
                LineValues areas{};
                for (std::size_t line = 0; line < LineValues::size; ++line) {
                    const Sampling::Sample& sample =
                        sampling_.samples[std::min(first + line, cell.samples.end - 1)];
                    lines.set(line, sample.direction);
                    areas.at[line] = first + line < cell.samples.end ? sample.area : 0;
                }
                convolver.look(view, lines, derivatives);
                visit(at, view, convolver, areas);
            }
        }
    });
}

Vector bin_edges(const Interval& magnitudes, double width) {
    const int bins = std::max(1, static_cast<int>(std::round(magnitudes.width() / width)));
    Vector edges;
    for (int edge = 0; edge <= bins; ++edge) {
        edges.push_back(
            std::lerp(magnitudes.min, magnitudes.max, static_cast<double>(edge) / bins));
    }
    return edges;
}

Counts::Counts(const Cells& cells, const Survey& survey, double width, kernels::CpuBackend& cpu)
    : cells_(cells) {
    for (const Field& field : survey.fields) {
        edges_.push_back(bin_edges(field.magnitudes, width));
    }
    for (const Cells::Cell& cell : cells.all()) {
        stars_.emplace_back(edges_[cell.field].size() - 1);
    }
    for (std::size_t done = 0; const CountedStar& star : cells.population().stars) {
        if (++done % 8192 == 0) {
            cpu.pulse();
        }
        if (const auto cell = cells.cell_of(star)) {
            const Vector& edges = edges_[star.field];
            ++stars_[*cell][std::upper_bound(edges.begin() + 1, edges.end() - 1, star.magnitude) -
                            edges.begin() - 1];
        }
    }
}

std::vector<Vector> Counts::expected(const RateModel& rate_model, kernels::CpuBackend& cpu) const {
    std::vector<Vector> seen(stars_.size(), Vector(cells_.nodes().size()));
    cells_.look(
        rate_model, cpu,
        [&](std::size_t cell, const View&, const Convolver& convolver, const LineValues& areas) {
            for (std::size_t node = 0; node < seen[cell].size(); ++node) {
                seen[cell][node] += sum_of(areas * convolver.total()[node]);
            }
        });
    std::vector<std::vector<Vector>> weights(edges_.size());
    for (const std::size_t field : cells_.population().sky.fields()) {
        weights[field] =
            bin_weights(rate_model.model.fields[field], cells_.population().luminosity_function,
                        cells_.nodes(), edges_[field]);
    }
    std::vector<Vector> expected(stars_.size());
    for (std::size_t cell = 0; cell < expected.size(); ++cell) {
        for (const Vector& bin : weights[cells_.all()[cell].field]) {
            expected[cell].push_back(
                std::max(0.0, std::inner_product(bin.begin(), bin.end(), seen[cell].begin(), 0.0)));
        }
    }
    return expected;
}

}  // namespace mws::survey
