#include "separation/likelihood/clumps/modes.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "common/linear_algebra.hpp"
#include "kernels/row_sums.hpp"
#include "kernels/vectorised.hpp"

namespace mws::survey {
namespace {

constexpr std::size_t in_a_block = LineValues::size;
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
    double total = 0;
    kernels::vectorised(path, [&] {
        total = sum_of(kernels::sum_of_rows(one.size(), [&](auto block, auto at) {
            return one[block].at[at] * other[block].at[at];
        }));
    });
    return total;
}

Levels ClumpModes::levels(const ModeValues& amplitudes, const auto& mode) const {
    Levels made(grid.size());
    Vector flat(amplitudes.size() * in_a_block);
    for (std::size_t block = 0; block < amplitudes.size(); ++block) {
        std::ranges::copy(amplitudes[block].at, &flat[block * in_a_block]);
    }
    std::vector<LineValues> on_sky(depths_.size());
    for (std::size_t first = 0; !depths_.empty() && first < grid.size(); first += in_a_block) {
        const LineValues* const shapes = &sky_->by_mode[first / in_a_block * grid.size()];
        for (std::size_t depth = 0; depth < depths_.size(); ++depth) {
            const double* const own = &flat[depths_[depth].blocks.first * in_a_block];
            on_sky[depth] = kernels::sum_of_rows(depths_[depth].count, [&](auto at, auto patch) {
                return own[at] * mode(shapes[at].at[patch]);
            });
        }
        for (std::size_t patch = first; patch < std::min(grid.size(), first + in_a_block);
             ++patch) {
            made[patch] = kernels::sum_of_rows(depths_.size(), [&](auto depth, auto bin) {
                return on_sky[depth].at[patch - first] * mode(depths_[depth].shape.at[bin]);
            });
        }
    }
    return made;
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
    by_bin_.resize(bins.count);
    ModeValues decided;
    for (std::size_t mode = 0; mode < bins.count; ++mode) {
        const double scale =
            clumps.amplitude * clumps.amplitude * variances[mode] / grid.dispersion;
        DepthMode depth{{}, {strengths.size()}, 0};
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
        for (std::size_t bin = 0; bin < bins.count; ++bin) {
            depth.shape.at[bin] = by_bin_[bin].at[mode] =
                vectors[mode][bin] / std::sqrt(grid.bin_stars.at[bin]);
        }
        depths_.push_back(depth);
    }
    kernels::vectorised(path,
                        [&] { offsets = levels(decided, [](double own) { return own * own; }); });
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

PatchSums ClumpModes::field(const ModeValues& amplitudes, const kernels::CpuPath& path) const {
    PatchSums made(grid.size());
    kernels::vectorised(path, [&] {
        ModeValues scaled(amplitudes.size());
        std::ranges::transform(amplitudes, scales_, scaled.begin(), std::multiplies{});
        const Levels own = levels(scaled, std::identity{});
        for (std::size_t patch = 0; patch < own.size(); ++patch) {
            made[patch][0] = own[patch];
            for (std::size_t axis = 0; axis < 2; ++axis) {
                const std::vector<ClumpGrid::Neighbour>& others = grid.neighbours[patch];
                made[patch][1 + axis] = kernels::sum_of_rows(others.size(), [&](auto at, auto bin) {
                    return others[at].weights[axis] * own[others[at].patch].at[bin];
                });
            }
            made[patch][3] = slopes_in_magnitude(own[patch], grid.counts.bins().count);
        }
    });
    return made;
}

ModeValues ClumpModes::project(const PatchSums& sums, const kernels::CpuPath& path) const {
    Levels own(grid.size());
    const std::size_t bins = grid.counts.bins().count;
    kernels::vectorised(path, [&] {
        for (std::size_t patch = 0; patch < own.size(); ++patch) {
            const LineValues& slopes = sums[patch][3];
            const std::vector<ClumpGrid::Neighbour>& others = grid.neighbours_of_others[patch];
            LineValues& sum = own[patch] = kernels::sum_of_rows(others.size(), [&](auto at,
                                                                                   auto bin) {
                const auto& [other, weights] = others[at];
                return weights[0] * sums[other][1].at[bin] + weights[1] * sums[other][2].at[bin];
            });
            add_scaled(sum, 1, sums[patch][0]);
            // The slopes of the inner bins, from the second place on.
            std::array<double, LineValues::size + 2> inner{};
            std::copy(slopes.at + 1, slopes.at + bins - 1, &inner[2]);
            kernels::for_each_line(
                [&](auto bin) { sum.at[bin] += per_offset / 2 * (inner[bin] - inner[bin + 2]); });
            for (std::size_t step = 0; step < end_weights.size(); ++step) {
                sum.at[step] += per_offset * end_weights[step] * slopes.at[0];
                sum.at[bins - 1 - step] -= per_offset * end_weights[step] * slopes.at[bins - 1];
            }
        }
    });
    return project(own, path);
}

ModeValues ClumpModes::project(const Levels& levels, const kernels::CpuPath& path) const {
    ModeValues made(scales_.size());
    kernels::vectorised(path, [&] {
        const std::size_t patches = grid.size();
        // At [mode in depth * patches + patch].
        Vector on_sky(depths_.size() * patches);
        for (std::size_t patch = 0; !depths_.empty() && patch < patches; ++patch) {
            const LineValues own = kernels::sum_of_rows(by_bin_.size(), [&](auto bin, auto mode) {
                return levels[patch].at[bin] * by_bin_[bin].at[mode];
            });
            for (std::size_t mode = 0; mode < depths_.size(); ++mode) {
                on_sky[mode * patches + patch] = own.at[mode];
            }
        }
        // A block of the sky's modes stays in the cache for all modes in depth.
        for (std::size_t block = 0; block < blocks_for(patches); ++block) {
            for (std::size_t mode = 0; mode < depths_.size() && block < depths_[mode].blocks.size();
                 ++mode) {
                const LineValues* const shapes = &sky_->by_patch[block * patches];
                const double* const own = &on_sky[mode * patches];
                const std::size_t place = depths_[mode].blocks.first + block;
                made[place] =
                    scales_[place] * kernels::sum_of_rows(patches, [&](auto patch, auto at) {
                        return own[patch] * shapes[patch].at[at];
                    });
            }
        }
    });
    return made;
}

}  // namespace mws::survey
