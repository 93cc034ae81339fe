// A star is a true position and a node of its tracer's spread, which together give its magnitude.
// Candidates are a Poisson process under a bound on the rate that is constant in each cell of
// positions, and the rate thins them. A pilot run splits the heavy cells until enough candidates
// survive. Where a candidate finds the rate above the bound, the bound is raised and the added
// layer is drawn too.
#include "separation/analysis/mock.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <limits>
#include <map>
#include <numeric>
#include <utility>

#include "separation/likelihood/counts/cells.hpp"
#include "separation/model/densities/as_seen.hpp"
#include "separation/model/sky/cone.hpp"

namespace mws::survey {
namespace {

/// The first cells are so many degrees wide, and so many magnitudes deep.
constexpr double first_width = 15;
constexpr double first_depth = 0.5;
/// A cell's density is probed at so many points along each side.
constexpr std::size_t probes = 5;
/// Probes that lie so many sigmas apart miss less than 15% of a Gaussian's peak.
constexpr double resolving_step = 0.6;
/// A density below the exponential of this underflows.
constexpr double log_underflow = -700;
constexpr Interval usable_weights{1e-280, 1e280};
constexpr double pilot_candidates = 2048;
constexpr double run_of_candidates = 4096;
constexpr double candidates_at_once = 1 << 20;
/// Cells are split until this share of the candidates survives, or splitting costs more than they.
constexpr double good_survival = 0.4;
constexpr double candidates_worth_a_cell = 40;
constexpr std::size_t most_added_cells = 1 << 18;

/// The distances at which a field sees its stars. A depth is the magnitude that a star at that
/// distance would have without the spread.
struct Shell {
    const Field& field;
    const TracerSky& sky;
    const LuminosityFunction& spread;
    /// For a contaminant, whose `spread` has one node, this is the tracer's own.
    const LuminosityFunction* unblurred;
    std::size_t field_index;
    Interval depths;
    Sun sun;
    /// As MockRequest::finest_search.
    double finest_search;
    /// At [node + 1], the sum of the bounds on `selection` in this shell, up to that node.
    Vector bounds{0.0};

    /// A star at that node appears brighter than its depth by this many magnitudes.
    [[nodiscard]] static double shift(const LuminosityFunction::Node& node) {
        return magnitudes_per_e_fold * node.offset;
    }

    /// The rate at that node and magnitude, over density r^3.
    [[nodiscard]] double selection(const LuminosityFunction::Node& node, double magnitude) const {
        return calibration_of(field) *
               (unblurred != nullptr ? unblurred->efficiency(magnitude)
                                     : spread.efficiency(node, magnitude)) *
               listed_completeness(field, magnitude) * fading_at(field, magnitude).share;
    }

    void bound_selection() {
        for (const LuminosityFunction::Node& node : spread.nodes()) {
            const Interval seen{std::max(field.magnitudes.min, depths.min - shift(node)),
                                std::min(field.magnitudes.max, depths.max - shift(node))};
            double most = 0;
            for (int step = 0; step <= 8 && seen.width() > 0; ++step) {
                most = std::max(most, selection(node, seen.min + seen.width() * step / 8));
            }
            for (const auto& [corner, share] : field.completeness) {
                most = seen.holds(corner) ? std::max(most, selection(node, corner)) : most;
            }
            bounds.push_back(bounds.back() + 1.05 * most);
        }
    }

    /// Whether the field sees no star from that cone and those true distances.
    [[nodiscard]] bool excludes(const Cone& cone, const Interval& distances) const {
        const Interval apparent{distances.min / spread.nodes().back().ratio,
                                distances.max / spread.nodes().front().ratio};
        const Region& region = sky.region(field_index);
        return ((region.has_shape() || !region.cuts().empty()) && region.over(cone) == 0.0) ||
               std::ranges::any_of(field.factors, [&](const SelectionFactor& factor) {
                   return factor.excludes && factor.excludes(cone, apparent, sun);
               });
    }

    /// Those that put a star from these depths into the field's magnitudes.
    [[nodiscard]] kernels::IndexRange nodes_for(const Interval& own) const {
        const auto first_from = [&](double least) -> std::size_t {
            return std::ranges::lower_bound(spread.nodes(), least, {}, shift) -
                   spread.nodes().begin();
        };
        return {first_from(own.min - field.magnitudes.max),
                first_from(own.max - field.magnitudes.min)};
    }
};

/// One component in a box of positions.
struct MockCell {
    /// Two sides run from 0 to 1 across the piece, and the third is the depth.
    using Point = std::array<double, 3>;

    const SeenDensity* density;
    std::size_t component;
    const Piece* piece;
    const Shell* shell;
    std::array<Interval, 3> sides;
    kernels::IndexRange nodes{};
    /// Its volume times its nodes' bounds. Times density r^3, that gives stars.
    double measure = 0;
    /// Of density r^3.
    double bound = 0;
    std::size_t longest_side = 0;
    /// The last bound that a candidate forced, and where.
    double raised_bound = 0;
    Point raised_at{};

    [[nodiscard]] double weight() const { return bound * measure; }
    [[nodiscard]] Vec3 direction_at(double s, double t) const {
        return shell->sky.region(shell->field_index).direction_in(*piece, s, t);
    }
};

/// Density r^3 at the points of one cell or of its neighbours, which share their lines of sight.
struct Probe {
    kernels::TileLines lines{};
    std::array<LineValues, probes> r{};
    std::array<LineValues, probes> ln_r{};
    std::array<LineValues, probes> densities{};

    void set_distance(std::size_t row, std::size_t line, double distance, double ln_distance) {
        r[row].at[line] = distance;
        ln_r[row].at[line] = ln_distance;
    }

    /// Lines from `used` on repeat the first.
    void look(const SeenDensity& density, const kernels::CpuPath& path, std::size_t rows,
              std::size_t used) {
        for (std::size_t line = used; line < LineValues::size; ++line) {
            lines.set(line, lines[0]);
            for (std::size_t row = 0; row < rows; ++row) {
                set_distance(row, line, r[row].at[0], ln_r[row].at[0]);
            }
        }
        density.at_points(path, lines, {{r.data(), rows}, {ln_r.data(), rows}}, densities.data());
    }

    [[nodiscard]] double volume_at(std::size_t row, std::size_t line) const {
        return r[row].at[line] * r[row].at[line] * r[row].at[line];
    }
};

void add_halves(const MockCell& cell, const kernels::CpuPath& path, std::vector<MockCell>& cells);

/// Bounds the cell and adds it, unless it is empty. If no bound can be trusted, adds its parts.
void add_bounded(MockCell cell, const kernels::CpuPath& path, std::vector<MockCell>& cells) {
    const auto& [s, t, depths] = cell.sides;
    cell.nodes = cell.shell->nodes_for(depths);
    cell.measure = cell.piece->area * s.width() * t.width() * depths.width() *
                   (cell.shell->bounds[cell.nodes.end] - cell.shell->bounds[cell.nodes.first]);
    if (!(cell.measure > 0)) {
        return;
    }
    const auto step_along = [](const Interval& side, std::size_t step) {
        return side.min + side.width() * static_cast<double>(step) / (probes - 1);
    };
    std::array<Vec3, probes * probes> directions;
    // These are the longest steps between probes along each side, in radians and in ln r.
    MockCell::Point steps{0, 0, depths.width() / magnitudes_per_e_fold / (probes - 1)};
    Probe probe;
    for (std::size_t line = 0; line < directions.size(); ++line) {
        const Vec3 here = directions[line] =
            cell.direction_at(step_along(s, line / probes), step_along(t, line % probes));
        probe.lines.set(line, here);
        steps[0] = std::max(steps[0], line < probes ? 0 : length(here - directions[line - probes]));
        steps[1] = std::max(steps[1], line % probes == 0 ? 0 : length(here - directions[line - 1]));
    }
    const Cone cone = cone_about(directions);
    const Interval reach{cell.shell->spread.distance_at(depths.min),
                         cell.shell->spread.distance_at(depths.max)};
    std::optional<FeatureScale> scale = cell.density->feature_scale({cone, reach, log_underflow});
    if (!scale || scale->distances.max < reach.min || scale->distances.min > reach.max ||
        cell.shell->excludes({cone.middle, 1.02 * cone.radius}, reach)) {
        return;
    }
    if (!scale->log_peak) {
        // A halo has a cusp at the Galaxy's centre, so cells shrink as they approach it.
        const Sun sun = cell.shell->sun;
        const double r = reach.middle() * std::exp(distance_shift(cell.shell->field.tracer));
        const double beside_cusp =
            std::max(length(r * cone.middle - sun.centre()) / (3 * sun.distance), 1e-7);
        scale->angle = std::min(std::max(scale->angle, cell.shell->finest_search), beside_cusp);
        scale->depth = std::min(std::max(scale->depth, cell.shell->finest_search), beside_cusp);
    }
    steps = {steps[0] / scale->angle, steps[1] / scale->angle, steps[2] / scale->depth};
    cell.longest_side = std::ranges::max_element(steps) - steps.begin();

    if (steps[cell.longest_side] <= resolving_step) {
        for (std::size_t row = 0; row < probes; ++row) {
            const double r = cell.shell->spread.distance_at(step_along(depths, row));
            std::ranges::fill(probe.r[row].at, r);
            std::ranges::fill(probe.ln_r[row].at, std::log(r));
        }
        probe.look(*cell.density, path, probes, directions.size());
        double peak = 0;
        double mean = 0;
        for (std::size_t at = 0; at < probes * directions.size(); ++at) {
            const double value = std::max(probe.densities[at % probes].at[at / probes], 0.0);
            peak = std::max(peak, value);
            mean += value / static_cast<double>(probes * directions.size());
        }
        // The more the probes differ, the more a kink or a jump may hide between them.
        cell.bound = mean == 0 ? 0 : 1.1 * peak * std::sqrt(peak / mean);
    } else if (scale->log_peak) {
        cell.bound = 1.1 * std::exp(*scale->log_peak - scale->gap * scale->gap / 2);
    } else {
        add_halves(cell, path, cells);
        return;
    }
    cell.bound = std::max(cell.bound, cell.raised_bound);
    cells.push_back(cell);
}

void add_halves(const MockCell& cell, const kernels::CpuPath& path, std::vector<MockCell>& cells) {
    const std::size_t side = cell.longest_side;
    const Interval whole = cell.sides[side];
    for (const Interval part : {Interval{whole.min, whole.middle()}, {whole.middle(), whole.max}}) {
        MockCell half = cell;
        half.sides[side] = part;
        half.raised_bound = part.holds(cell.raised_at[side]) ? cell.raised_bound : 0;
        add_bounded(half, path, cells);
    }
}

/// A ragged mask has very many pieces. Where they fill enough of a rectangle, it stands for them.
std::vector<Piece> first_pieces(const Region& region) {
    const double size = region.has_shape()
                            ? std::min(first_width, degrees(std::sqrt(region.rough_area())))
                            : first_width;
    std::vector<Piece> pieces = region.pieces(size, first_width);
    if (region.has_boxes() || region.has_shape()) {
        return pieces;
    }
    std::vector<Piece> merged;
    for (auto first = pieces.begin(), end = first; first != pieces.end(); first = end) {
        Piece around = *first;
        double filled = 0;
        for (; end != pieces.end() && end->cell == first->cell; ++end) {
            around.s = {std::min(around.s.min, end->s.min), std::max(around.s.max, end->s.max)};
            around.t = {std::min(around.t.min, end->t.min), std::max(around.t.max, end->t.max)};
            filled += end->area;
        }
        around.area *= around.s.width() / first->s.width() * around.t.width() / first->t.width();
        if (filled > around.area / 4) {
            merged.push_back(around);
        } else {
            merged.insert(merged.end(), first, end);
        }
    }
    return merged;
}

class Sampler {
public:
    Sampler(const MockRequest& request, Random& random, const kernels::CpuBackend& cpu)
        : request_(request), random_(random), cpu_(cpu.watched(supervised([this] { report(); }))) {
        std::ranges::for_each(request.surveys, [&](const Survey& survey) { add_cells(survey); });
        replace_cells(
            [&](const MockCell& cell, auto& made) { add_bounded(cell, cpu_->path(), made); });
        most_cells_ = cells_.size() + most_added_cells;
    }

    std::optional<Mock> draw() {
        const std::optional<std::size_t> count = request_.count;
        double rate = 0;
        while (count ? mock_.stars.size() < *count : exposure_ < 1) {
            rate = exposure_ == 0 ? run_pilot() : (star_count() + 1) / exposure_;
            const double total = total_weight();
            if (!usable_weights.holds(total) || exposure_ * total > 1e5 * (star_count() + 100)) {
                return {};
            }
            if (!count && star_count() > 1e4 && rate > limits::stars) {
                throw InputError(fmt::format(
                    "the model expects about {:.2g} stars, over the limit of {}; give a count",
                    rate, limits::stars));
            }
            const double lacking = static_cast<double>(count.value_or(0)) - star_count();
            expose(std::min(exposure_ + candidates_at_once / total,
                            count ? exposure_ + (lacking + 2 * std::sqrt(lacking)) / rate : 1));
        }
        for (std::size_t at = mock_.stars.size(); at > 1; --at) {
            const std::size_t other = random_.below(at);
            std::swap(mock_.stars[at - 1], mock_.stars[other]);
            std::swap(mock_.components[at - 1], mock_.components[other]);
        }
        mock_.stars.resize(count.value_or(mock_.stars.size()));
        mock_.components.resize(mock_.stars.size());
        return std::move(mock_);
    }

private:
    /// A cell's candidates between two values of density r^3.
    struct Layer {
        MockCell* cell;
        Interval heights;
        /// The expected candidates of this layer and all before it.
        double end;
    };
    struct Candidate {
        const Layer* layer;
        MockCell::Point place;
    };
    struct Run {
        Mock mock;
        /// By star, the shell that it came from and its direction.
        std::vector<std::pair<const Shell*, Vec3>> origins;
        /// The candidates whose rate was above their layer, with that rate.
        std::vector<std::pair<Candidate, double>> excesses;
    };

    [[nodiscard]] double star_count() const { return static_cast<double>(mock_.stars.size()); }
    [[nodiscard]] double total_weight() const {
        return std::accumulate(
            cells_.begin(), cells_.end(), 0.0,
            [](double sum, const MockCell& cell) { return sum + cell.weight(); });
    }

    void report() const {
        if (request_.progress) {
            const auto count = static_cast<double>(request_.count.value_or(0));
            request_.progress(piloting_ || count == 0 ? 0 : std::min(1.0, star_count() / count));
        }
    }

    /// With `unblurred`, they are a contaminant's.
    kernels::IndexRange add_shells(const Survey& survey, const TracerSky& sky, std::size_t index,
                                   const LuminosityFunction& spread,
                                   const LuminosityFunction* unblurred) {
        const Field& field = survey.fields[index];
        const Vector edges = bin_edges({field.magnitudes.min + Shell::shift(spread.nodes().front()),
                                        field.magnitudes.max + Shell::shift(spread.nodes().back())},
                                       first_depth);
        const std::size_t first = shells_.size();
        for (std::size_t at = 1; at < edges.size(); ++at) {
            shells_.push_back({field,
                               sky,
                               spread,
                               unblurred,
                               index,
                               {edges[at - 1], edges[at]},
                               survey.sun(),
                               request_.finest_search});
            shells_.back().bound_selection();
        }
        return {first, shells_.size()};
    }

    void add_cells(const Survey& survey) {
        for (const TracerSky& sky : skies_.emplace_back(TracerSky::of(survey))) {
            const std::size_t first_density = densities_.size();
            for (const Component& component : survey.components) {
                densities_.push_back(density_as_seen(survey, component, sky.fields().front()));
            }
            const LuminosityFunction& spread = spreads_.emplace_back(sky.tracer());
            const LuminosityFunction& sharp =
                spreads_.emplace_back(Tracer{std::nullopt, sky.tracer().absolute_magnitude});
            for (const std::size_t index : sky.fields()) {
                cpu_->pulse();
                const kernels::IndexRange of_stars =
                    add_shells(survey, sky, index, spread, nullptr);
                const auto& pieces = pieces_.emplace_back(first_pieces(sky.region(index)));
                for (std::size_t component = 0; component < survey.components.size(); ++component) {
                    const SeenDensity* const density = densities_[first_density + component].get();
                    if (density == nullptr) {
                        continue;
                    }
                    const auto [first, end] = density->is_apparent()
                                                  ? add_shells(survey, sky, index, sharp, &spread)
                                                  : of_stars;
                    for (const Piece& piece : pieces) {
                        for (std::size_t at = first; at < end; ++at) {
                            cells_.push_back({density,
                                              component,
                                              &piece,
                                              &shells_[at],
                                              {{{0, 1}, {0, 1}, shells_[at].depths}}});
                        }
                    }
                }
            }
        }
    }

    /// `replace(cell, made)` adds what takes the cell's place.
    void replace_cells(
        const std::function<void(const MockCell&, std::vector<MockCell>&)>& replace) {
        constexpr std::size_t run_of_cells = 64;
        std::vector<std::vector<MockCell>> runs((cells_.size() + run_of_cells - 1) / run_of_cells);
        cpu_->for_each(runs.size(), [&](std::size_t run) {
            for (std::size_t at = run * run_of_cells;
                 at < std::min(cells_.size(), (run + 1) * run_of_cells); ++at) {
                replace(cells_[at], runs[run]);
            }
        });
        cells_.clear();
        for (const std::vector<MockCell>& run : runs) {
            cells_.insert(cells_.end(), run.begin(), run.end());
        }
    }

    /// Refines the cells, and returns about how many stars the surveys expect. Its own stars are
    /// dropped, since their number decided when it stopped.
    double run_pilot() {
        for (piloting_ = true;;) {
            const double total = total_weight();
            if (!usable_weights.holds(total)) {
                return 0;
            }
            if (!expose(pilot_candidates / total)) {
                continue;
            }
            const double survival = (star_count() + 1) / pilot_candidates;
            start_over();
            const auto cells = static_cast<double>(cells_.size());
            const double candidates =
                request_.count ? static_cast<double>(*request_.count) / survival : total;
            const bool unmeasured = request_.count && survival * pilot_candidates < 10;
            if (survival > good_survival || cells_.size() > most_cells_ ||
                (candidates < candidates_worth_a_cell * cells && !unmeasured)) {
                piloting_ = false;
                return survival * total;
            }
            replace_cells([&](const MockCell& cell, auto& made) {
                if (cell.weight() > 0.99 * total / cells) {
                    add_halves(cell, cpu_->path(), made);
                } else {
                    made.push_back(cell);
                }
            });
        }
    }

    void start_over() {
        mock_ = {};
        exposure_ = 0;
    }

    /// Adds stars until they are a draw of the rate times `exposure`. If a bound proves so low that
    /// its new layer dwarfs the rest, it starts over instead, and returns false.
    bool expose(double exposure) {
        std::vector<Layer> layers;
        const auto add_layer = [&](MockCell& cell, double floor, double duration) {
            layers.push_back({&cell,
                              {floor, cell.bound},
                              (layers.empty() ? 0 : layers.back().end) +
                                  duration * (cell.bound - floor) * cell.measure});
        };
        for (MockCell& cell : cells_) {
            add_layer(cell, 0, exposure - exposure_);
        }
        exposure_ = exposure;
        const double affordable = 2 * exposure * total_weight() + pilot_candidates;
        while (!layers.empty()) {
            if (!(layers.back().end <= affordable)) {
                start_over();
                return false;
            }
            std::vector<Run> runs(static_cast<std::size_t>(layers.back().end / run_of_candidates) +
                                  1);
            const std::uint64_t seed = random_.below(std::numeric_limits<std::uint32_t>::max());
            cpu_->for_each(runs.size(), [&](std::size_t run) {
                Random own(seed, passes_, run);
                draw_run(layers, static_cast<double>(run) * run_of_candidates, own, runs[run]);
            });
            ++passes_;
            const std::vector<Layer> drawn = std::exchange(layers, {});
            for (const auto& [mock, origins, excesses] : runs) {
                mock_.stars.insert(mock_.stars.end(), mock.stars.begin(), mock.stars.end());
                mock_.components.insert(mock_.components.end(), mock.components.begin(),
                                        mock.components.end());
                for (const auto& [candidate, rate] : excesses) {
                    if (MockCell& cell = *candidate.layer->cell; rate > cell.bound) {
                        cell.raised_at = candidate.place;
                        cell.raised_bound = 1.5 * rate;
                        add_layer(cell, std::exchange(cell.bound, cell.raised_bound), exposure);
                    }
                }
            }
        }
        return true;
    }

    /// The layers lie end to end, and the candidates arrive along them at the rate 1.
    void draw_run(const std::vector<Layer>& layers, double arrival, Random& random,
                  Run& run) const {
        const double end = std::min(arrival + run_of_candidates, layers.back().end);
        auto layer = std::ranges::upper_bound(layers, arrival, {}, &Layer::end);
        std::vector<Candidate> block;
        while ((arrival -= std::log(1 - random.uniform())) < end) {
            while (layer->end <= arrival) {
                ++layer;
            }
            if (block.size() == LineValues::size ||
                (!block.empty() && block[0].layer->cell->density != layer->cell->density)) {
                thin(block, random, run);
                block.clear();
            }
            const auto& [s, t, depths] = layer->cell->sides;
            block.push_back({&*layer,
                             {random.uniform(s.min, s.max), random.uniform(t.min, t.max),
                              random.uniform(depths.min, depths.max)}});
        }
        if (!block.empty()) {
            thin(block, random, run);
        }
        thin_by_factors(random, run);
    }

    /// Thins a run's stars by what is left of the selection. A dear factor gets them all at once.
    static void thin_by_factors(Random& random, Run& run) {
        std::map<const Field*, std::pair<Sun, SelectionQuery>> queries;
        for (std::size_t at = 0; const auto& [shell, direction] : run.origins) {
            auto& [sun, query] = queries[&shell->field];
            sun = shell->sun;
            query.add(direction, run.mock.stars[at++].magnitude);
        }
        std::map<const Field*, Vector> factors;
        for (const auto& [field, own] : queries) {
            std::ranges::reverse(factors[field] = own.second.factors(*field, own.first));
        }
        Mock kept;
        for (std::size_t at = 0; at < run.origins.size(); ++at) {
            const auto& [shell, direction] = run.origins[at];
            Vector& own = factors[&shell->field];
            const Footprint& footprint = shell->field.footprint;
            const double share =
                own.back() * (has_partial_sky(footprint)
                                  ? shell->sky.region(shell->field_index).share(direction)
                                  : 1);
            own.pop_back();
            if (share == 1 || random.chance(share)) {
                kept.stars.push_back(run.mock.stars[at]);
                kept.components.push_back(run.mock.components[at]);
            }
        }
        run.mock = std::move(kept);
    }

    /// The candidates are of one component, and no more than a row of lines.
    void thin(std::span<const Candidate> block, Random& random, Run& run) const {
        Probe probe;
        for (std::size_t line = 0; const auto& [layer, place] : block) {
            const double r = layer->cell->shell->spread.distance_at(place[2]);
            probe.set_distance(0, line, r, std::log(r));
            probe.lines.set(line++, layer->cell->direction_at(place[0], place[1]));
        }
        probe.look(*block[0].layer->cell->density, cpu_->path(), 1, block.size());
        for (std::size_t line = 0; line < block.size(); ++line) {
            const auto& [layer, place] = block[line];
            const Shell& shell = *layer->cell->shell;
            const double height = random.uniform(layer->heights.min, layer->heights.max);
            const double density = probe.densities[0].at[line];
            if (!(height < density)) {
                continue;
            }
            const double* const first = &shell.bounds[layer->cell->nodes.first];
            const double* const last = &shell.bounds[layer->cell->nodes.end];
            const double* const above =
                std::upper_bound(first + 1, last, random.uniform(*first, *last));
            const auto& node = shell.spread.nodes()[above - shell.bounds.data() - 1];
            const double magnitude = place[2] - Shell::shift(node);
            if (density > layer->heights.max) {
                run.excesses.emplace_back(block[line], density);
            }
            if (shell.field.magnitudes.holds(magnitude) &&
                height * (above[0] - above[-1]) <
                    (density - (request_.deduction ? request_.deduction(magnitude) : 0) *
                                   probe.volume_at(0, line)) *
                        shell.selection(node, magnitude) &&
                shell.sky.owner(probe.lines[line]) == shell.field_index) {
                const auto [l, b] = galactic_angles(probe.lines[line]);
                run.mock.stars.push_back(
                    {l, b, magnitude, static_cast<std::uint32_t>(shell.field_index)});
                run.mock.components.push_back(layer->cell->component);
                run.origins.emplace_back(&shell, probe.lines[line]);
            }
        }
    }

    const MockRequest& request_;
    Random& random_;
    bool piloting_ = true;
    Mock mock_;
    /// The stars of `mock_` are a draw of the rate times this.
    double exposure_ = 0;
    std::uint64_t passes_ = 0;
    std::shared_ptr<kernels::CpuBackend> cpu_;
    // The cells point into these.
    std::vector<std::unique_ptr<SeenDensity>> densities_;
    std::deque<std::vector<TracerSky>> skies_;
    std::deque<LuminosityFunction> spreads_;
    std::deque<Shell> shells_;
    std::deque<std::vector<Piece>> pieces_;
    std::vector<MockCell> cells_;
    std::size_t most_cells_ = 0;
};

}  // namespace

std::optional<Mock> draw_stars(const MockRequest& request, Random& random,
                               const kernels::CpuBackend& cpu) {
    return Sampler(request, random, cpu).draw();
}

}  // namespace mws::survey
