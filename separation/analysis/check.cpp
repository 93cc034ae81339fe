#include "separation/fit/check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>

#include "common/random.hpp"
#include "separation/likelihood/clumps/term.hpp"

namespace mws {
namespace {

constexpr double usual_cell = 2.5;
/// A default cell of the sky is large enough for this many stars, over all its magnitudes.
constexpr double wanted_stars = 200;
/// If a cell expects fewer stars, its term does not follow a chi-square distribution.
constexpr double least_stars = 10;
constexpr double most_sky_cells = 1e6;
/// The relative error of the expected counts.
constexpr double count_error = 1e-4;

double cell_size_for(const survey::Population& population, std::optional<double> given,
                     double least) {
    const double root_area = degrees(std::sqrt(population.sky.rough_area()));
    if (const double smallest = std::max(0.05, root_area / std::sqrt(most_sky_cells));
        given && !(*given >= smallest && *given <= 360)) {
        throw InputError(fmt::format(
            "the cells' size is {}; here it must be from {:.2g} to 360 degrees", *given, smallest));
    }
    return given.value_or(std::max(
        least,
        root_area * std::sqrt(wanted_stars / static_cast<double>(population.stars.size() + 1))));
}

/// Components, each with its expected stars in a cell, without clumps.
using Parts = std::vector<std::pair<std::size_t, double>>;

/// One tracer's counts, by cell and then by bin.
struct CellCounts {
    CellCounts(const survey::Evaluator& evaluator, const survey::Population& population,
               double size, double bin_width)
        : cells(population, size, std::min(2.0, size / 3), evaluator.cpu()),
          edges(survey::bin_edges(population.sky.magnitudes(), bin_width)),
          stars(cells.all().size()),
          expected(stars.size()),
          parts(stars.size()) {
        const survey::RateModel rate_model = evaluator.rate_model();
        for (std::size_t first = 0; first + 1 < edges.size(); first += kernels::LineValues::size) {
            const std::size_t count = std::min(kernels::LineValues::size, edges.size() - 1 - first);
            const survey::Counts counts(cells, evaluator.survey(),
                                        {{edges[first], edges[first + count]}, count}, count_error,
                                        evaluator.cpu());
            for (std::size_t cell = 0; cell < stars.size(); ++cell) {
                std::copy_n(counts.stars()[cell][0].at, count, std::back_inserter(stars[cell]));
                expected[cell].resize(first + count);
                parts[cell].resize(first + count);
            }
            for (std::size_t component = 0; component < rate_model.components(); ++component) {
                const survey::PatchSums own =
                    counts.expected(rate_model, evaluator.cpu(), component);
                for (std::size_t at = 0; at < stars.size() * count; ++at) {
                    const auto [cell, bin] = std::pair{at / count, at % count};
                    if (const double part = own[cell][0].at[bin]; part > 0) {
                        expected[cell][first + bin] += part;
                        parts[cell][first + bin].push_back({component, part});
                    }
                }
            }
        }
    }

    void scale_to_the_stars() {
        const auto total = [](const std::vector<Vector>& counts) {
            return std::accumulate(counts.begin(), counts.end(), 0.0,
                                   [](double sum, const Vector& own) {
                                       return std::accumulate(own.begin(), own.end(), sum);
                                   });
        };
        const double scale = total(stars) / total(expected);
        for (Vector& own : expected) {
            std::ranges::for_each(own, [&](double& count) { count *= scale; });
        }
    }

    /// The part of that bin which the cell's field has. It may have no width.
    [[nodiscard]] Interval magnitudes(const survey::Field& field, std::size_t bin) const {
        return {std::max(edges[bin], field.magnitudes.min),
                std::min(edges[bin + 1], field.magnitudes.max)};
    }

    survey::Cells cells;
    Vector edges;
    std::vector<Vector> stars;
    std::vector<Vector> expected;
    std::vector<std::vector<Parts>> parts;
    /// With clumps: how the expected counts change under each of some draws from the clumps'
    /// posterior. The fit has taken up that much of the counts' noise.
    std::vector<std::vector<kernels::LineValues>> doubts;

    /// Multiplies the expected counts by the clumps. Within a cell and bin, each factor weighs as
    /// the smooth model's stars do.
    void add_clumps(const survey::ClumpField& field, const kernels::CpuBackend& cpu) {
        const survey::ClumpGrid& grid = field.modes.grid;
        const survey::Bins& bins = grid.counts.bins();
        const std::vector<survey::Levels> draws = posterior_draws(field.modes, cpu);
        for (std::size_t at = 0; const survey::Cells::Cell& cell : cells.all()) {
            cpu.pulse();
            kernels::LineValues smooth{};
            std::map<std::size_t, kernels::LineValues> clumpy;
            for (std::size_t sample = cell.samples.first; sample < cell.samples.end; ++sample) {
                const survey::Spot& spot = cells.sampling().samples[sample];
                if (const auto own = grid.cells.cell_of(
                        {spot.direction, 0, static_cast<std::uint32_t>(cell.field)})) {
                    const std::size_t patch = grid.cells.patch_of(*own);
                    const double share = spot.area / grid.cells.patches()[patch].area;
                    add_scaled(smooth, share, field.smooth()[patch][0]);
                    add_scaled(
                        clumpy[patch], share,
                        field.smooth()[patch][0] * field.factors_at(spot.direction, cell.field));
                }
            }
            doubts.emplace_back(expected[at].size());
            for (std::size_t bin = 0; bin < expected[at].size(); ++bin) {
                double without = 0;
                double with = 0;
                kernels::LineValues doubt{};
                for (std::size_t own = bins.of(edges[bin]); own <= bins.of(edges[bin + 1]); ++own) {
                    const double overlap =
                        std::min(edges[bin + 1], bins.middle(own) + bins.width() / 2) -
                        std::max(edges[bin], bins.middle(own) - bins.width() / 2);
                    without += overlap * smooth.at[own];
                    for (const auto& [patch, own_stars] : clumpy) {
                        with += overlap * own_stars.at[own];
                        add_scaled(doubt, overlap * own_stars.at[own], draws[patch][own]);
                    }
                }
                if (without > 0) {
                    add_scaled(doubts[at][bin], expected[at][bin] / without, doubt);
                    expected[at][bin] *= with / without;
                }
            }
            ++at;
        }
    }

private:
    /// By patch and bin, the level's departure from the likeliest in each of the draws.
    static std::vector<survey::Levels> posterior_draws(const survey::ClumpModes& modes,
                                                       const kernels::CpuBackend& cpu) {
        constexpr std::size_t size = kernels::LineValues::size;
        std::vector draws(modes.grid.size(), survey::Levels(size));
        Random random(1);
        for (std::size_t draw = 0; draw < size; ++draw) {
            survey::ModeValues amplitudes = modes.strengths;
            for (kernels::LineValues& block : amplitudes) {
                std::ranges::for_each(block.at, [&](double& own) {
                    own = (random.chance(0.5) ? 1 : -1) / std::sqrt(1 + own);
                });
            }
            survey::PatchSums drawn;
            modes.write_field(amplitudes, drawn, cpu.path());
            for (std::size_t at = 0; at < draws.size() * size; ++at) {
                draws[at / size][at % size].at[draw] = drawn[at / size][0].at[at % size];
            }
        }
        return draws;
    }
};

/// Joins each cell that is too sparse to the next one, or the last to the one before. It goes by a
/// smoothed count of the stars, so that all models of them get the same cells.
class Joiner {
public:
    struct Cell : CheckCell {
        double size;
        kernels::LineValues doubt;
        Parts parts;

        /// The share of its noise that the clumps have taken up. Their draws suppose `size` stars
        /// here.
        [[nodiscard]] double taken_by_clumps() const {
            const double stars_here = std::max(expected, 1e-3);
            const double taken = sum_of(doubt * doubt) / kernels::LineValues::size / stars_here;
            return std::min(1.0, taken / std::max(0.5, 1 + taken * (1 - size / stars_here)));
        }
    };

    void add(const Cell& cell) {
        if (cells.empty() || cells.back().size >= least_stars) {
            cells.push_back(cell);
        } else {
            join(cells.back(), cell);
        }
    }

    /// Call this after each cell of the sky, with the index of its first bin, and at the end with
    /// 0.
    void close(std::size_t first) {
        if (cells.size() > first + 1 && cells.back().size < least_stars) {
            join(cells[cells.size() - 2], cells.back());
            cells.pop_back();
        }
    }

    std::vector<Cell> cells;

private:
    static void join(Cell& cell, const Cell& other) {
        if (other.size > cell.size) {
            cell.field = other.field;
            cell.place = other.place;
        }
        cell.magnitudes = {std::min(cell.magnitudes.min, other.magnitudes.min),
                           std::max(cell.magnitudes.max, other.magnitudes.max)};
        cell.stars += other.stars;
        cell.expected += other.expected;
        cell.size += other.size;
        add_scaled(cell.doubt, 1, other.doubt);
        cell.parts.insert(cell.parts.end(), other.parts.begin(), other.parts.end());
    }
};

void add_cells(const CellCounts& counts, const survey::Evaluator& evaluator, Joiner& joiner) {
    const std::vector<survey::Field>& fields = evaluator.survey().fields;
    const std::size_t bins = counts.edges.size() - 1;
    // By field, its stars in each bin, and last its area and all its stars.
    std::vector<Vector> totals(fields.size(), Vector(bins + 2));
    for (std::size_t at = 0; const survey::Cells::Cell& cell : counts.cells.all()) {
        Vector& own = totals[cell.field];
        std::ranges::transform(counts.stars[at], own, own.begin(), std::plus{});
        own[bins] += cell.area;
        own[bins + 1] =
            std::accumulate(counts.stars[at].begin(), counts.stars[at].end(), own[bins + 1]);
        ++at;
    }
    for (std::size_t at = 0; const survey::Cells::Cell& cell : counts.cells.all()) {
        const Vector& own = totals[cell.field];
        // The cell's share of the field goes by its stars, and by its area where those are few.
        const double stars = std::accumulate(counts.stars[at].begin(), counts.stars[at].end(), 0.0);
        const double share =
            std::min(cell.area / own[bins], (stars + least_stars) / (own[bins + 1] + least_stars));
        const std::size_t first = joiner.cells.size();
        for (std::size_t bin = 0; bin < bins; ++bin) {
            if (const Interval range = counts.magnitudes(fields[cell.field], bin);
                range.width() > 0) {
                joiner.add({{fields[cell.field].name, galactic_angles(cell.cone.middle), range,
                             counts.stars[at][bin], counts.expected[at][bin],
                             evaluator.catalogue().dispersion()},
                            share * own[bin],
                            counts.doubts.empty() ? kernels::LineValues{} : counts.doubts[at][bin],
                            counts.parts[at][bin]});
            }
        }
        joiner.close(first);
        ++at;
    }
}

/// How many free values the cells cannot show. A thin component is fitted to its own stars, so it
/// takes up no more of a cell's noise than its share of that cell, and only of what the clumps
/// leave.
double unseen_values(const survey::Survey& model, std::span<const Joiner::Cell> cells) {
    Vector shares(model.components.size());
    Vector left(shares.size());
    for (const Joiner::Cell& cell : cells) {
        double all = 0;
        for (const auto& [component, stars] : cell.parts) {
            all += stars;
        }
        for (const auto& [component, stars] : cell.parts) {
            shares[component] += stars / all;
            left[component] += stars / all * (1 - cell.taken_by_clumps());
        }
    }
    double unseen = 0;
    for (std::size_t at = 0; at < shares.size(); ++at) {
        const ParameterTable table =
            parameter_table(survey::Survey{.components = {model.components[at]}});
        const auto free = static_cast<double>(std::ranges::count_if(table, &Parameter::free));
        unseen += free - left[at] * (shares[at] > free ? free / shares[at] : 1);
    }
    return unseen;
}

/// Few cells show only a part of what was fitted, so no more than a half of them are taken off.
std::size_t freedom_in(double cells, double fitted) {
    return static_cast<std::size_t>(std::max(1.0, std::round(cells - std::min(cells / 2, fitted))));
}

}  // namespace

double CheckCell::residual() const {
    return (stars - expected) / std::sqrt(dispersion * std::max(expected, 1e-3));
}

double chi_square_tail(double chi_square, double degrees_of_freedom) {
    // With h = chi_square / 2, the tail is a Poisson sum of h^a e^-h / a! over a = k/2 - 1, k/2 - 2
    // and so on down to 0, and for an odd k the tail of one Gaussian.
    const double half = chi_square / 2;
    const auto count = static_cast<std::int64_t>(degrees_of_freedom);
    if (count < 1 || !(half > 0)) {
        return count < 1 ? std::numeric_limits<double>::quiet_NaN() : 1;
    }
    double tail = count % 2 == 1 ? std::erfc(std::sqrt(half)) : 0;
    double a = count % 2 == 1 ? 0.5 : 0;
    double log_term = a * std::log(half) - half - std::log(std::tgamma(a + 1));
    for (std::int64_t term = 0; term < count / 2; ++term) {
        tail += std::exp(log_term);
        log_term += std::log(half / ++a);
    }
    return std::min(tail, 1.0);
}

Check check(const survey::Evaluator& evaluator, const CheckSettings& settings) {
    if (!Interval{0.05, 20}.holds(settings.bin_width)) {
        throw InputError(fmt::format("the bins' width is {}; it must be from 0.05 to 20 magnitudes",
                                     settings.bin_width));
    }
    Check made;
    Joiner joiner;
    for (const survey::Population& population : evaluator.catalogue().populations()) {
        CellCounts counts(evaluator, population,
                          cell_size_for(population, settings.cell_size, usual_cell),
                          settings.bin_width);
        if (has_clumps(evaluator.survey().clumps)) {
            evaluator.with_clump_term([&](const survey::ClumpTerm& term) {
                counts.add_clumps(term.fields[population.number], term.cpu);
            });
        }
        add_cells(counts, evaluator, joiner);
    }
    joiner.close(0);
    double modes = 0;
    for (const Joiner::Cell& cell : joiner.cells) {
        made.cells.push_back(static_cast<const CheckCell&>(cell));
        modes += cell.taken_by_clumps();
    }
    Goodness& goodness = made.goodness;
    goodness.cells = made.cells.size();
    goodness.degrees_of_freedom =
        freedom_in(static_cast<double>(goodness.cells) - modes,
                   std::max(0.0, static_cast<double>(settings.fitted) -
                                     unseen_values(evaluator.survey(), joiner.cells)));
    for (const CheckCell& cell : made.cells) {
        goodness.chi_square += cell.residual() * cell.residual();
    }
    goodness.p_value =
        chi_square_tail(goodness.chi_square, static_cast<double>(goodness.degrees_of_freedom));
    return made;
}

SkySlices sky_slices(const survey::Evaluator& evaluator, std::span<const GalacticAngles> directions,
                     std::span<const double> edges, std::optional<double> cell_size) {
    if (edges.size() < 2 || !std::ranges::is_sorted(edges)) {
        throw InputError("the slices need at least two distances, ascending");
    }
    const Vector none((edges.size() - 1) * directions.size());
    const Vector outside(none.size(), std::numeric_limits<double>::quiet_NaN());
    SkySlices made{none, none, outside, outside};
    for (const survey::Population& population : evaluator.catalogue().populations()) {
        CellCounts counts(evaluator, population, cell_size_for(population, cell_size, 0.8), 0.1);
        // A map should show what the clumps would hide, but they leave the model's level open.
        if (clumps_of(evaluator.survey(), population.sky.fields().front()).amplitude > 0) {
            counts.scale_to_the_stars();
        }
        const survey::Cells& cells = counts.cells;
        for (std::size_t at = 0; at < directions.size(); ++at) {
            const Vec3 direction = galactic_direction(directions[at].l, directions[at].b);
            const auto field = population.sky.owner(direction);
            const auto cell =
                field ? cells.cell_of({direction, 0, static_cast<std::uint32_t>(*field)})
                      : std::nullopt;
            for (std::size_t bin = 0; cell && bin < counts.expected[*cell].size(); ++bin) {
                const Vector& bins = counts.edges;
                const auto above = std::ranges::upper_bound(
                    edges,
                    population.luminosity_function.distance_at((bins[bin] + bins[bin + 1]) / 2));
                if (above != edges.begin() && above != edges.end()) {
                    const std::size_t index = (above - edges.begin() - 1) * directions.size() + at;
                    const auto add = [&](double count, Vector& counted, Vector& density) {
                        counted[index] += count;
                        density[index] = std::fmax(density[index], 0) +
                                         count / degrees(degrees(cells.all()[*cell].area));
                    };
                    add(counts.stars[*cell][bin], made.stars, made.star_density);
                    add(counts.expected[*cell][bin], made.expected, made.expected_density);
                }
            }
        }
    }
    return made;
}

}  // namespace mws
