#include "separation/fit/check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "separation/likelihood/cells.hpp"

namespace mws {
namespace {

constexpr double usual_cell = 2.5;
/// A default cell of the sky is large enough for this many stars, over all its magnitudes.
constexpr double wanted_stars = 200;
/// If a cell expects fewer stars, its term does not follow a chi-square distribution.
constexpr double least_expected = 10;
constexpr double most_sky_cells = 1e6;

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

/// Joins each cell that expects too few stars to the next one, or the last to the one before.
class Joiner {
public:
    explicit Joiner(std::vector<CheckCell>& cells) : cells_(cells) {}

    void add(const CheckCell& cell) {
        if (cells_.empty() || cells_.back().expected >= least_expected) {
            cells_.push_back(cell);
        } else {
            join(cells_.back(), cell);
        }
    }

    /// Call this after each cell of the sky, with the index of its first bin, and at the end with
    /// 0.
    void close(std::size_t first) {
        if (cells_.size() > first + 1 && cells_.back().expected < least_expected) {
            join(cells_[cells_.size() - 2], cells_.back());
            cells_.pop_back();
        }
    }

private:
    static void join(CheckCell& cell, const CheckCell& other) {
        const CheckCell& larger = other.expected > cell.expected ? other : cell;
        cell = {larger.field,
                larger.place,
                {std::min(cell.magnitudes.min, other.magnitudes.min),
                 std::max(cell.magnitudes.max, other.magnitudes.max)},
                cell.stars + other.stars,
                cell.expected + other.expected,
                cell.dispersion};
    }

    std::vector<CheckCell>& cells_;
};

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
    const survey::Survey& model = evaluator.survey();
    const survey::RateModel rate_model = evaluator.rate_model();
    Check made;
    Joiner joiner(made.cells);
    for (const survey::Population& population : evaluator.catalogue().populations()) {
        const survey::Cells cells(population,
                                  cell_size_for(population, settings.cell_size, usual_cell), false,
                                  evaluator.cpu());
        const survey::Counts counts(cells, model, settings.bin_width, evaluator.cpu());
        const std::vector<Vector> expected = counts.expected(rate_model, evaluator.cpu());
        for (std::size_t at = 0; const survey::Cells::Cell& cell : cells.all()) {
            const Vector& edges = counts.edges(cell.field);
            const std::size_t first = made.cells.size();
            for (std::size_t bin = 0; bin < expected[at].size(); ++bin) {
                joiner.add({model.fields[cell.field].name,
                            galactic_angles(cell.cone.middle),
                            {edges[bin], edges[bin + 1]},
                            counts.stars()[at][bin],
                            expected[at][bin],
                            evaluator.catalogue().dispersion()});
            }
            joiner.close(first);
            ++at;
        }
    }
    joiner.close(0);
    Goodness& goodness = made.goodness;
    goodness.cells = made.cells.size();
    goodness.degrees_of_freedom = goodness.cells - std::min(goodness.cells, settings.fitted);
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
    const survey::RateModel rate_model = evaluator.rate_model();
    for (const survey::Population& population : evaluator.catalogue().populations()) {
        const survey::Cells cells(population, cell_size_for(population, cell_size, 0.8), false,
                                  evaluator.cpu());
        const survey::Counts counts(cells, evaluator.survey(), 0.1, evaluator.cpu());
        const std::vector<Vector> expected = counts.expected(rate_model, evaluator.cpu());
        for (std::size_t at = 0; at < directions.size(); ++at) {
            const Vec3 direction = galactic_direction(directions[at].l, directions[at].b);
            const auto field = population.sky.owner(direction);
            const auto cell =
                field ? cells.cell_of({direction, 0, static_cast<std::uint32_t>(*field)})
                      : std::nullopt;
            for (std::size_t bin = 0; cell && bin < expected[*cell].size(); ++bin) {
                const Vector& bins = counts.edges(*field);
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
                    add(counts.stars()[*cell][bin], made.stars, made.star_density);
                    add(expected[*cell][bin], made.expected, made.expected_density);
                }
            }
        }
    }
    return made;
}

}  // namespace mws
