#include "separation/fit/check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "separation/analysis/cell_counts.hpp"

namespace mws {
namespace {

constexpr double usual_cell = 2.5;
/// A default cell of the sky is large enough for this many stars, over all its magnitudes.
constexpr double wanted_stars = 200;
/// If a cell expects fewer stars, its term does not follow a chi-square distribution.
constexpr double least_stars = 10;

/// Joins each cell that is too sparse to the next one, or the last to the one before. It goes by a
/// smoothed count of the stars, so that all models of them get the same cells.
class Joiner {
public:
    struct Cell : CheckCell {
        double size;
        kernels::LineValues doubt;
        CellCounts::Parts parts;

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
                          cell_size_for(population, settings.cell_size, usual_cell, wanted_stars),
                          settings.bin_width);
        counts.add_clumps(evaluator);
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

}  // namespace mws
