#include "separation/analysis/cell_counts.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>

#include "common/random.hpp"
#include "separation/likelihood/clumps/term.hpp"

namespace mws {
namespace {

constexpr double most_sky_cells = 1e6;
/// The relative error of the expected counts.
constexpr double count_error = 1e-4;

/// By patch and bin, the level's departure from the likeliest in each of the draws.
std::vector<survey::Levels> posterior_draws(const survey::ClumpModes& modes,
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

}  // namespace

double cell_size_for(const survey::Population& population, std::optional<double> given,
                     double least, double wanted_stars) {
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

CellCounts::CellCounts(const survey::Evaluator& evaluator, const survey::Population& population,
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
            const survey::PatchSums own = counts.expected(rate_model, evaluator.cpu(), component);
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

void CellCounts::add_clumps(const survey::Evaluator& evaluator) {
    if (has_clumps(evaluator.survey().clumps)) {
        evaluator.with_clump_term([&](const survey::ClumpTerm& term) {
            multiply_by(term.fields[cells.population().number], term.cpu);
        });
    }
}

void CellCounts::multiply_by(const survey::ClumpField& field, const kernels::CpuBackend& cpu) {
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
                add_scaled(clumpy[patch], share,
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

}  // namespace mws
