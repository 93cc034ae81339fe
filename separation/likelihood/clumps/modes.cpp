#include "separation/likelihood/clumps/modes.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "common/linear_algebra.hpp"

namespace mws::survey {
namespace {

using kernels::rows_at;

constexpr std::size_t in_a_block = LineValues::size;
/// So many modes in depth share a product with the sky's modes, which is as long as the first
/// needs.
constexpr std::size_t depths_together = 3;
/// A weaker mode changes neither ln L nor an error.
constexpr double least_strength = 0.01;
/// A slope by Bins::offset is this times that by the bin.
constexpr double per_offset = std::numbers::inv_sqrt3 / 2;

/// The slopes in the first and the last bin are these times the three nearest levels, inward.
constexpr std::array end_weights{-1.5, 2.0, -0.5};

LineValues slopes_in_magnitude(const LineValues& levels, std::size_t bins) {
    std::array<double, LineValues::size + 2> padded{};
    kernels::for_each_line([&](auto bin) { padded[bin + 1] = levels.at[bin]; });
    LineValues slopes = kernels::on_each_line(
        [&](auto bin) { return per_offset / 2 * (padded[bin + 2] - padded[bin]); });
    slopes.at[0] = 0;
    std::fill(slopes.at + bins - 1, slopes.at + LineValues::size, 0);
    for (std::size_t step = 0; step < end_weights.size(); ++step) {
        slopes.at[0] += per_offset * end_weights[step] * levels.at[step];
        slopes.at[bins - 1] -= per_offset * end_weights[step] * levels.at[bins - 1 - step];
    }
    return slopes;
}

}  // namespace

double dot(const ModeValues& one, const ModeValues& other, const kernels::CpuPath& path) {
    static const kernels::Formula formula =
        kernels::formula_of([](kernels::Tape& tape) -> kernels::Tape::Results {
            return {{{sum(tape.point(0) * tape.point(1)), 2}}};
        });
    LineValues sums;
    apply(path, formula, one.size(), {rows_at(one.data()), rows_at(other.data()), rows_at(&sums)});
    return sum_of(sums);
}

std::vector<LineValues> ClumpModes::on_sky(const ModeValues& amplitudes,
                                           std::span<const LineValues> shapes,
                                           const kernels::CpuPath& path) const {
    const std::size_t blocks = blocks_for(grid.size());
    std::vector<LineValues> padded(depths_.size() * blocks);
    for (std::size_t depth = 0; depth < depths_.size(); ++depth) {
        std::copy_n(&amplitudes[depths_[depth].blocks.first], depths_[depth].blocks.size(),
                    &padded[depth * blocks]);
    }
    std::vector<LineValues> made(padded.size());
    // A block of the sky's modes stays in the cache for all modes in depth.
    for (std::size_t block = 0; block < blocks; ++block) {
        for (std::size_t depth = 0; depth < depths_.size(); depth += depths_together) {
            combine(path, rows_at(&made[depth * blocks + block], blocks),
                    std::min(depths_together, depths_.size() - depth),
                    std::array{product_of(&padded[depth * blocks], blocks * in_a_block, 1,
                                          rows_at(&shapes[block * grid.size()]),
                                          depths_[depth].count)});
        }
    }
    return made;
}

void ClumpModes::in_depth(std::span<const LineValues> sky, std::span<const LineValues> shapes,
                          kernels::PlacedRows out, const kernels::CpuPath& path) const {
    combine(path, out, grid.size(),
            std::array{product_of(sky.data(), 1, blocks_for(grid.size()) * in_a_block,
                                  rows_at(shapes.data()), shapes.size())});
}

ClumpModes::ClumpModes(const ClumpGrid& own_grid, const Clumps& own_clumps,
                       const kernels::CpuPath& path)
    : grid(own_grid), clumps(own_clumps), offsets(grid.size()) {
    if (clumps.amplitude == 0) {
        return;
    }
    sky_ = &grid.sky_modes(clumps.angle);
    const Bins& bins = grid.counts.bins();
    Matrix weighted(bins.count, Vector(bins.count));
    for (std::size_t one = 0; one < bins.count; ++one) {
        for (std::size_t other = 0; other < bins.count; ++other) {
            weighted[one][other] = std::sqrt(grid.bin_stars.at[one] * grid.bin_stars.at[other]) *
                                   clumps.correlation(bins.middle(one) - bins.middle(other));
        }
    }
    const auto [variances, vectors] = eigensystem_of(weighted);
    by_bin_.fill(std::vector<LineValues>(bins.count));
    ModeValues decided;
    for (std::size_t mode = 0; mode < bins.count; ++mode) {
        const double scale =
            clumps.amplitude * clumps.amplitude * variances[mode] / grid.dispersion;
        DepthMode depth{{strengths.size()}, 0};
        while (depth.count < grid.size() && scale * sky_->variances[depth.count] > least_strength) {
            ++depth.count;
        }
        if (depth.count == 0) {
            break;
        }
        depth.blocks.end = strengths.size() + blocks_for(depth.count);
        for (ModeValues* const list : {&strengths, &scales_, &decided}) {
            list->resize(depth.blocks.end);
        }
        for (std::size_t at = 0; at < depth.count; ++at) {
            const double strength = scale * sky_->variances[at];
            const std::size_t block = depth.blocks.first + at / in_a_block;
            strengths[block].at[at % in_a_block] = strength;
            scales_[block].at[at % in_a_block] = std::sqrt(strength);
            decided[block].at[at % in_a_block] =
                -grid.dispersion / 2 * strength * strength / (1 + strength);
            log_determinant += std::log1p(strength);
        }
        LineValues shape{};
        for (std::size_t bin = 0; bin < bins.count; ++bin) {
            shape.at[bin] = vectors[mode][bin] / std::sqrt(grid.bin_stars.at[bin]);
        }
        shapes_[0].push_back(shape);
        shapes_[1].push_back(slopes_in_magnitude(shape, bins.count));
        for (std::size_t bin = 0; bin < bins.count; ++bin) {
            by_bin_[0][bin].at[mode] = shape.at[bin];
            by_bin_[1][bin].at[mode] = shapes_[1].back().at[bin];
        }
        depths_.push_back(depth);
    }
    const auto squared = [](std::vector<LineValues> rows) {
        std::ranges::transform(rows, rows, rows.begin(), std::multiplies{});
        return rows;
    };
    if (!depths_.empty()) {
        in_depth(on_sky(decided, squared(sky_->by_mode), path), squared(shapes_[0]),
                 rows_at(offsets.data()), path);
    }
}

ModeValues ClumpModes::eased(ModeValues pull) const {
    for (std::size_t block = 0; block < pull.size(); ++block) {
        kernels::for_each_line([&](auto at) { pull[block].at[at] /= 1 + strengths[block].at[at]; });
    }
    return pull;
}

ModeValues ClumpModes::imitate(Levels levels, const kernels::CpuPath& path) const {
    for (std::size_t patch = 0; patch < levels.size(); ++patch) {
        levels[patch] = levels[patch] * grid.weights(patch);
    }
    return eased(project(levels, path));
}

void ClumpModes::write_field(const ModeValues& amplitudes, PatchSums& field,
                             const kernels::CpuPath& path) const {
    field.resize(grid.size());
    if (depths_.empty()) {
        std::ranges::fill(field, BinSums{});
        return;
    }
    ModeValues scaled(amplitudes.size());
    std::ranges::transform(amplitudes, scales_, scaled.begin(), std::multiplies{});
    const std::vector<LineValues> sky = on_sky(scaled, sky_->by_mode, path);
    in_depth(sky, shapes_[0], rows_at(&field[0][0], sums_in_a_patch), path);
    in_depth(sky, shapes_[1], rows_at(&field[0][3], sums_in_a_patch), path);
    std::vector<kernels::PlacedTerm> terms;
    for (std::size_t patch = 0; patch < field.size(); ++patch) {
        terms.clear();
        for (const auto& [other, weights] : grid.neighbours[patch]) {
            terms.push_back(product_of(weights.data(), 1, 0, rows_at(&field[other][0]), 1));
        }
        combine(path, rows_at(&field[patch][1]), 2, terms);
    }
}

ModeValues ClumpModes::project(const PatchSums& sums, const kernels::CpuPath& path) const {
    if (depths_.empty()) {
        return {};
    }
    const auto levels = std::make_unique_for_overwrite<LineValues[]>(grid.size());
    std::vector<kernels::PlacedTerm> terms;
    for (std::size_t patch = 0; patch < grid.size(); ++patch) {
        terms = {{rows_at(&sums[patch][0])}};
        for (const auto& [other, weights] : grid.neighbours_of_others[patch]) {
            terms.push_back(product_of(weights.data(), 0, 1, rows_at(&sums[other][1]), 2));
        }
        combine(path, rows_at(&levels[patch]), 1, terms);
    }
    const std::size_t bins = by_bin_[0].size();
    return from_patches(
        std::array{product_of(levels.get(), in_a_block, 1, rows_at(by_bin_[0].data()), bins),
                   product_of(&sums[0][3], sums_in_a_patch * in_a_block, 1,
                              rows_at(by_bin_[1].data()), bins)},
        path);
}

ModeValues ClumpModes::project(const Levels& levels, const kernels::CpuPath& path) const {
    return depths_.empty()
               ? ModeValues{}
               : from_patches(std::array{product_of(levels.data(), in_a_block, 1,
                                                    rows_at(by_bin_[0].data()), by_bin_[0].size())},
                              path);
}

ModeValues ClumpModes::from_patches(std::span<const kernels::PlacedTerm> terms,
                                    const kernels::CpuPath& path) const {
    const std::size_t patches = grid.size();
    const auto by_patch = std::make_unique_for_overwrite<LineValues[]>(patches);
    combine(path, rows_at(by_patch.get()), patches, terms);
    ModeValues made(scales_.size());
    // A block of the sky's modes stays in the cache for all modes in depth.
    for (std::size_t block = 0; block < depths_[0].blocks.size(); ++block) {
        const auto end = std::ranges::partition_point(
            depths_, [&](const DepthMode& depth) { return block < depth.blocks.size(); });
        const std::span reaching(depths_.begin(), end);
        std::array<LineValues, in_a_block> found;
        combine(path, rows_at(found.data()), reaching.size(),
                std::array{product_of(by_patch.get(), 1, in_a_block,
                                      rows_at(&sky_->by_patch[block * patches]), patches)});
        for (std::size_t mode = 0; const DepthMode& depth : reaching) {
            made[depth.blocks.first + block] = scales_[depth.blocks.first + block] * found[mode++];
        }
    }
    return made;
}

}  // namespace mws::survey
