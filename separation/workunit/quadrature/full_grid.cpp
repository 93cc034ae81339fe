#include "separation/workunit/quadrature/full_grid.hpp"

#include <algorithm>

#include "common/error.hpp"

namespace mws {

std::uint64_t count_strips(const std::deque<Grid>& grids) {
    std::uint64_t strips = 0;
    for (const Grid& grid : grids) {
        strips += kernels::strip_count(grid.whole());
    }
    return strips;
}

double fraction_summed(const std::deque<Grid>& grids, const GridProgress& progress) {
    std::uint64_t strips = progress.strips;
    double summed = 0;
    double all = 0;
    for (const Grid& grid : grids) {
        const std::uint64_t in_area = kernels::strip_count(grid.whole());
        const std::uint64_t done = std::min(strips, in_area);
        const auto cost = static_cast<double>(grid.whole().radial.size() + 1);
        summed += cost * static_cast<double>(done);
        all += cost * static_cast<double>(in_area);
        strips -= done;
    }
    return summed / all;
}

void sum_more_strips(kernels::Backend& backend, const kernels::StripeFrame& frame,
                     const std::deque<Grid>& grids, const kernels::Densities& densities,
                     std::uint64_t strips, GridProgress& progress) {
    const std::size_t components = densities.size();
    if (progress == GridProgress{}) {
        progress.sums.resize(grids.size() * components);
    }
    if (progress.sums.size() != grids.size() * components ||
        progress.strips > count_strips(grids)) {
        throw InputError("the progress through the grid is another workunit's");
    }
    // Bounds the memory for one call's sums.
    constexpr std::uint64_t longest_call = 1 << 15;
    std::uint64_t area_start = 0;
    for (std::size_t area = 0; area < grids.size(); ++area) {
        const kernels::Patch grid = grids[area].whole();
        const std::uint64_t area_end = area_start + kernels::strip_count(grid);
        while (strips > 0 && progress.strips < area_end) {
            const auto count = static_cast<std::size_t>(
                std::min({strips, area_end - progress.strips, longest_call}));
            const std::vector<double> sums =
                backend.sum_strips(frame, grid, densities, progress.strips - area_start, count);
            for (std::size_t at = 0; at < sums.size(); ++at) {
                progress.sums[area * components + at % components].add(sums[at]);
            }
            progress.strips += count;
            strips -= count;
        }
        area_start = area_end;
    }
}

}  // namespace mws
