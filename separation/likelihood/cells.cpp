#include "separation/likelihood/cells.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/vectorised.hpp"
#include "separation/likelihood/plan/own_lines.hpp"
#include "separation/likelihood/sums/workspace.hpp"
#include "separation/model/sky/cone.hpp"

namespace mws::survey {
namespace {

constexpr std::size_t run_of_cells = 64;
/// The samples' spacing is this share of a cell, or of a rough one, and at most so many degrees.
constexpr double cell_spacing = 1.0 / 3;
constexpr double rough_cell_spacing = 0.55;
constexpr double widest_cell_spacing = 2;
/// The relative error of the counts.
constexpr double count_error = 1e-4;
constexpr double rough_count_error = 1e-2;

/// Adds one component to the expected counts of a run of cells.
class CountSummer {
public:
    /// `bins` are by field. A patchy field has one for all its bins, at the nodes of `patchy`.
    CountSummer(const Cells& cells, const Resolution& resolution,
                const std::vector<Selections>& bins, const FieldSelections& patchy,
                std::span<const Profile> profiles, std::vector<Vector>& expected)
        : cells_(cells),
          resolution_(resolution),
          bins_(bins),
          patchy_(patchy),
          profiles_(profiles),
          workspace_(resolution.rate_model(), cells.population(), resolution.path()),
          expected_(expected) {}

    void add(std::size_t component, kernels::IndexRange run) {
        OwnLines lines(resolution_, component, false);
        for (auto at = static_cast<std::uint32_t>(run.first); at < run.end; ++at) {
            const Cells::Cell& cell = cells_.all()[at];
            // The cone holds the samples, and the cell reaches a little further.
            const auto integrand = resolution_.integrand(
                component, {cell.cone.middle, cell.cone.radius + cells_.sampling().spacing}, false);
            if (integrand && Resolution::samples_resolve(cells_.sampling(), *integrand)) {
                lines.add_samples(cells_.sampling(), profiles_, cell.samples, *integrand, 1, at);
                continue;
            }
            for (std::size_t piece = cell.pieces.first; integrand && piece < cell.pieces.end;
                 ++piece) {
                lines.add_piece(cells_.sampling().pieces[piece], at);
            }
        }
        if (lines.needs_rings()) {
            lines.add_rings([&](Vec3 direction, std::uint32_t field) {
                const std::optional<std::size_t> cell = cells_.cell_of({direction, 0, field});
                return cell >= run.first && cell < run.end ? std::optional<std::uint32_t>(*cell)
                                                           : std::nullopt;
            });
        }
        for (const OwnLines::Block& block : lines.blocks(patchy_)) {
            Sightlines& sightlines = workspace_.sightlines(component, block.runs.front().grid);
            sightlines.aim(block.directions);
            workspace_.for_each_piece(
                cells_.population().depths.distances(), block.runs,
                [&](const Distances& points, const DistanceRun& piece) {
                    sightlines.at_points(points, workspace_.densities);
                    for (std::uint64_t row = 0; row < piece.count; row += Depths::order) {
                        add_rows(block.lines,
                                 {piece.grid, piece.first + row,
                                  std::min<std::uint64_t>(Depths::order, piece.count - row)},
                                 &workspace_.densities[row]);
                    }
                    for (const Coverage& coverage : block.coverage) {
                        if (coverage.exposure) {
                            add_patchy(block.lines, coverage, piece);
                        }
                    }
                });
        }
    }

private:
    /// A cell's lines are summed first, since that leaves less to do for each bin.
    void add_rows(std::span<const OwnLines::Line> lines, const DistanceRun& run,
                  const LineValues* densities) {
        std::optional<std::size_t> weighed_field;
        for (std::size_t line = 0; line < lines.size();) {
            const auto [field, cell] = std::pair{lines[line].field, lines[line].tag};
            if (patchy_[field]) {
                ++line;
                continue;
            }
            std::array<double, Depths::order> sums{};
            for (; line < lines.size() && lines[line].tag == cell; ++line) {
                for (std::size_t row = 0; row < run.count; ++row) {
                    sums[row] += lines[line].spot.area * densities[row].at[line];
                }
            }
            if (weighed_field != field) {
                weigh(*(weighed_field = field), run);
            }
            for (const auto& [bin, weights] : weights_) {
                expected_[cell][bin] +=
                    std::inner_product(sums.begin(), sums.end(), weights.begin(), 0.0);
            }
        }
    }

    void add_patchy(std::span<const OwnLines::Line> lines, const Coverage& coverage,
                    const DistanceRun& run) {
        const std::size_t bins =
            expected_[std::ranges::find(lines, coverage.field, &OwnLines::Line::field)->tag].size();
        const std::size_t nodes_in_a_bin = patchy_[coverage.field]->nodes().size() / bins;
        by_bin_.assign(bins, {});
        kernels::vectorised(workspace_.path, [&] {
            coverage.exposure->for_each_node(
                *bins_[coverage.field][0], 0, run,
                [&](std::size_t node, const auto& weights, const LineValues& areas) {
                    LineValues seen{};
                    for (std::size_t row = 0; row < run.count; ++row) {
                        if (weights[row] != 0) {
                            add_scaled(seen, weights[row], workspace_.densities[row]);
                        }
                    }
                    add_scaled(by_bin_[node / nodes_in_a_bin], 1, seen * areas);
                });
        });
        for (std::size_t line = 0; line < lines.size(); ++line) {
            for (std::size_t bin = 0; lines[line].field == coverage.field && bin < bins; ++bin) {
                expected_[lines[line].tag][bin] += by_bin_[bin].at[line];
            }
        }
    }

    /// Lists the bins that the run reaches.
    void weigh(std::size_t field, const DistanceRun& run) {
        weights_.clear();
        std::array<double, Depths::order> weights{};
        for (std::size_t bin = 0; bin < bins_[field].size(); ++bin) {
            bins_[field][bin]->write(0, run, weights.data());
            if (weights != decltype(weights){}) {
                weights_.emplace_back(bin, weights);
            }
        }
    }

    const Cells& cells_;
    const Resolution& resolution_;
    const std::vector<Selections>& bins_;
    const FieldSelections& patchy_;
    std::span<const Profile> profiles_;
    Workspace workspace_;
    std::vector<Vector>& expected_;
    std::vector<std::pair<std::size_t, std::array<double, Depths::order>>> weights_;
    std::vector<LineValues> by_bin_;
};

}  // namespace

Cells::Cells(const Population& population, double size, bool rough, kernels::CpuBackend& cpu)
    : population_(population),
      size_(size),
      rough_(rough),
      sampling_(population.sky.sampling(
          std::min(widest_cell_spacing, size * (rough ? rough_cell_spacing : cell_spacing)), size,
          [&] { cpu.pulse(); })) {
    for (std::size_t at = 0; at < sampling_.samples.size(); ++at) {
        const std::size_t piece = sampling_.samples[at].piece;
        const Sampling::FieldPiece& own = sampling_.pieces[piece];
        if (cells_.empty() || cells_.back().field != own.field ||
            sampling_.pieces[cells_.back().pieces.first].cell != own.cell) {
            cells_.push_back({own.field, {piece}, {at}});
        }
        cells_.back().pieces.end = piece + 1;
        cells_.back().samples.end = at + 1;
        cells_.back().area += sampling_.samples[at].area;
    }
    for (Cell& cell : cells_) {
        cell.cone = cone_about(
            std::span(sampling_.samples).subspan(cell.samples.first, cell.samples.size()),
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
    const Population& population = cells.population();
    bins_.resize(survey.fields.size());
    patchy_.resize(survey.fields.size());
    for (const std::size_t index : population.sky.fields()) {
        const Field& field = survey.fields[index];
        if (!field.factors.empty()) {
            patchy_[index] = std::make_shared<const MagnitudeSelection>(
                field, survey.sun(), field.magnitudes, population.luminosity_function,
                population.depths, edges_[index].size() - 1);
            continue;
        }
        const auto alike = std::ranges::find_if(
            bins_, [&](const auto& bins) { return bins && bins->front().serves(field); });
        if (alike != bins_.end()) {
            bins_[index] = *alike;
            continue;
        }
        const auto bins = std::make_shared<std::deque<MagnitudeSelection>>();
        for (std::size_t bin = 1; bin < edges_[index].size(); ++bin) {
            bins->emplace_back(field, survey.sun(),
                               Interval{edges_[index][bin - 1], edges_[index][bin]},
                               population.luminosity_function, population.depths);
        }
        bins_[index] = bins;
    }
    profiles_ = profiles_of(population.sky, patchy_, cells.sampling(), cpu);
    for (const Cells::Cell& cell : cells.all()) {
        stars_.emplace_back(edges_[cell.field].size() - 1);
    }
    for (std::size_t done = 0; const CountedStar& star : cells.population().stars) {
        if (++done % 8192 == 0) {
            cpu.pulse();
        }
        if (const auto cell = cells.cell_of(star)) {
            const Vector& edges = edges_[star.field];
            stars_[*cell][std::upper_bound(edges.begin() + 1, edges.end() - 1, star.magnitude) -
                          edges.begin() - 1] += population.weight_of(star);
        }
    }
}

double Counts::mean_factor(std::size_t cell, std::size_t bin) const {
    const Cells::Cell& own = cells_.all()[cell];
    if (!patchy_[own.field]) {
        return 1;
    }
    const std::size_t nodes = patchy_[own.field]->nodes().size() / stars_[cell].size();
    double sum = 0;
    for (std::size_t at = own.samples.first; at < own.samples.end; ++at) {
        sum += cells_.sampling().samples[at].area *
               profiles_[at].mean({{bin * nodes, (bin + 1) * nodes}});
    }
    return sum / own.area;
}

std::vector<Vector> Counts::expected(const RateModel& rate_model, kernels::CpuBackend& cpu) const {
    const std::vector<Field>& fields = rate_model.model.fields;
    std::vector<Selections> bins(fields.size());
    for (const std::size_t field : cells_.population().sky.fields()) {
        if (patchy_[field]) {
            bins[field] = {patchy_[field]->at(fields[field])};
            continue;
        }
        for (const MagnitudeSelection& bin : *bins_[field]) {
            bins[field].push_back(bin.at(fields[field]));
        }
    }
    const Demand demand{.stars = false,
                        .integral_error = cells_.rough() ? rough_count_error : count_error};
    const Resolution resolution(rate_model, cells_.population(), demand, cpu.path());
    std::vector<Vector> expected;
    expected.reserve(stars_.size());
    for (const Vector& own : stars_) {
        expected.emplace_back(own.size());
    }
    cpu.for_each((expected.size() + run_of_cells - 1) / run_of_cells, [&](std::size_t run) {
        const auto summer =
            std::make_unique<CountSummer>(cells_, resolution, bins, patchy_, profiles_, expected);
        for (std::size_t component = 0; component < rate_model.components(); ++component) {
            cpu.pulse();
            summer->add(component,
                        {run * run_of_cells, std::min(expected.size(), (run + 1) * run_of_cells)});
        }
    });
    for (std::size_t cell = 0; cell < expected.size(); ++cell) {
        for (double& count : expected[cell]) {
            count = std::max(0.0, count * calibration_of(fields[cells_.all()[cell].field]));
        }
    }
    return expected;
}

}  // namespace mws::survey
