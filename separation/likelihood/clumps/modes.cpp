#include "separation/likelihood/clumps/modes.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "common/linear_algebra.hpp"

namespace mws::survey {
namespace {

using kernels::converted;
using kernels::precision_of;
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

template <class Row>
std::vector<Row> ClumpModes::on_sky(const ModeValues& amplitudes, std::span<const Row> shapes,
                                    const kernels::CpuPath& path) const {
    const std::size_t blocks = blocks_for(grid.size());
    std::vector<Row> padded(depths_.size() * blocks);
    for (std::size_t depth = 0; depth < depths_.size(); ++depth) {
        const kernels::IndexRange own = depths_[depth].blocks;
        std::ranges::transform(std::span(amplitudes).subspan(own.first, own.size()),
                               &padded[depth * blocks], converted<Row, LineValues>);
    }
    std::vector<Row> made(padded.size());
    // A block of the sky's modes stays in the cache for all modes in depth.
    for (std::size_t block = 0; block < blocks; ++block) {
        for (std::size_t depth = 0; depth < depths_.size(); depth += depths_together) {
            kernels::combine<Row>(
                path, rows_at(&made[depth * blocks + block], blocks),
                std::min(depths_together, depths_.size() - depth),
                std::array{product_of(&padded[depth * blocks], blocks * in_a_block, 1,
                                      rows_at(&shapes[block * grid.size()]),
                                      depths_[depth].count)});
        }
    }
    return made;
}

template <class Row>
void ClumpModes::in_depth(const std::vector<Row>& sky, std::span<const Row> shapes,
                          kernels::PlacedRows out, const kernels::CpuPath& path) const {
    kernels::combine<Row>(path, out, grid.size(),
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
    std::array<std::vector<LineValues>, 2> shapes;
    std::array<std::vector<LineValues>, 2> by_bin;
    by_bin.fill(std::vector<LineValues>(bins.count));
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
        shapes[0].push_back(shape);
        shapes[1].push_back(slopes_in_magnitude(shape, bins.count));
        for (std::size_t bin = 0; bin < bins.count; ++bin) {
            by_bin[0][bin].at[mode] = shape.at[bin];
            by_bin[1][bin].at[mode] = shapes[1].back().at[bin];
        }
        depths_.push_back(depth);
    }
    for (const std::size_t at : {0, 1}) {
        shapes_[at] = kernels::Constants(std::move(shapes[at]));
        by_bin_[at] = kernels::Constants(std::move(by_bin[at]));
    }
    const auto squared = [](const kernels::Constants& own) {
        std::vector<LineValues> rows(own.rows().size());
        std::ranges::transform(own.rows(), own.rows(), rows.begin(), std::multiplies{});
        return rows;
    };
    if (!depths_.empty()) {
        in_depth<LineValues>(on_sky<LineValues>(decided, squared(sky_->by_mode), path),
                             squared(shapes_[0]), rows_at(offsets.data()), path);
    }
}

ModeValues ClumpModes::eased(ModeValues pull) const {
    for (std::size_t block = 0; block < pull.size(); ++block) {
        kernels::for_each_line([&](auto at) { pull[block].at[at] /= 1 + strengths[block].at[at]; });
    }
    return pull;
}

ModeValues ClumpModes::imitate(const Levels& levels, const kernels::CpuPath& path) const {
    std::vector<kernels::FloatRow> weighted(levels.size());
    ModeValues pull;
    enclose(path, Precision::floats, [&] {
        for (std::size_t patch = 0; patch < levels.size(); ++patch) {
            weighted[patch] = converted<kernels::FloatRow>(levels[patch] * grid.weights(patch));
        }
        pull = project(weighted, path);
    });
    return eased(std::move(pull));
}

template <class Row>
void ClumpModes::write_field(const ModeValues& amplitudes, PatchRows<Row>& field,
                             const kernels::CpuPath& path) const {
    field.resize(grid.size());
    if (depths_.empty()) {
        std::ranges::fill(field, std::array<Row, sums_in_a_patch>{});
        return;
    }
    ModeValues scaled(amplitudes.size());
    std::ranges::transform(amplitudes, scales_, scaled.begin(), std::multiplies{});
    const std::vector<Row> sky = on_sky(scaled, sky_->by_mode.as<Row>(), path);
    in_depth(sky, shapes_[0].as<Row>(), rows_at(&field[0][0], sums_in_a_patch), path);
    in_depth(sky, shapes_[1].as<Row>(), rows_at(&field[0][3], sums_in_a_patch), path);
    std::vector<kernels::PlacedTerm> terms;
    for (std::size_t patch = 0; patch < field.size(); ++patch) {
        terms.clear();
        for (const ClumpGrid::Neighbour& other : grid.neighbours[patch]) {
            terms.push_back(product_of(other.weights_in(precision_of<Row>), 1, 0,
                                       rows_at(&field[other.patch][0]), 1));
        }
        kernels::combine<Row>(path, rows_at(&field[patch][1]), 2, terms);
    }
}

template <class Row>
ModeValues ClumpModes::project(const PatchRows<Row>& sums, const kernels::CpuPath& path) const {
    if (depths_.empty()) {
        return {};
    }
    const auto levels = std::make_unique_for_overwrite<Row[]>(grid.size());
    std::vector<kernels::PlacedTerm> terms;
    for (std::size_t patch = 0; patch < grid.size(); ++patch) {
        terms = {{rows_at(&sums[patch][0])}};
        for (const ClumpGrid::Neighbour& other : grid.neighbours_of_others[patch]) {
            terms.push_back(product_of(other.weights_in(precision_of<Row>), 0, 1,
                                       rows_at(&sums[other.patch][1]), 2));
        }
        kernels::combine<Row>(path, rows_at(&levels[patch]), 1, terms);
    }
    const std::size_t bins = grid.counts.bins().count;
    return from_patches<Row>(std::array{product_of(levels.get(), in_a_block, 1,
                                                   rows_at(by_bin_[0].as<Row>().data()), bins),
                                        product_of(&sums[0][3], sums_in_a_patch * in_a_block, 1,
                                                   rows_at(by_bin_[1].as<Row>().data()), bins)},
                             path);
}

template <class Row>
ModeValues ClumpModes::project(const std::vector<Row>& levels, const kernels::CpuPath& path) const {
    return depths_.empty()
               ? ModeValues{}
               : from_patches<Row>(std::array{product_of(levels.data(), in_a_block, 1,
                                                         rows_at(by_bin_[0].as<Row>().data()),
                                                         grid.counts.bins().count)},
                                   path);
}

template <class Row>
ModeValues ClumpModes::from_patches(std::span<const kernels::PlacedTerm> terms,
                                    const kernels::CpuPath& path) const {
    const std::size_t patches = grid.size();
    const auto by_patch = std::make_unique_for_overwrite<Row[]>(patches);
    kernels::combine<Row>(path, rows_at(by_patch.get()), patches, terms);
    ModeValues made(scales_.size());
    // A block of the sky's modes stays in the cache for all modes in depth.
    for (std::size_t block = 0; block < depths_[0].blocks.size(); ++block) {
        const auto end = std::ranges::partition_point(
            depths_, [&](const DepthMode& depth) { return block < depth.blocks.size(); });
        const std::span reaching(depths_.begin(), end);
        std::array<Row, in_a_block> found;
        kernels::combine<Row>(
            path, rows_at(found.data()), reaching.size(),
            std::array{product_of(by_patch.get(), 1, in_a_block,
                                  rows_at(&sky_->by_patch.as<Row>()[block * patches]), patches)});
        for (std::size_t mode = 0; const DepthMode& depth : reaching) {
            made[depth.blocks.first + block] =
                scales_[depth.blocks.first + block] * converted<LineValues>(found[mode++]);
        }
    }
    return made;
}

template void ClumpModes::write_field(const ModeValues&, PatchSums&, const kernels::CpuPath&) const;
template void ClumpModes::write_field(const ModeValues&, PatchRows<kernels::FloatRow>&,
                                      const kernels::CpuPath&) const;
template ModeValues ClumpModes::project(const Levels&, const kernels::CpuPath&) const;
template ModeValues ClumpModes::project(const PatchSums&, const kernels::CpuPath&) const;
template ModeValues ClumpModes::project(const PatchRows<kernels::FloatRow>&,
                                        const kernels::CpuPath&) const;

}  // namespace mws::survey
