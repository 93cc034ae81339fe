#include "separation/likelihood/selection/exposure.hpp"

#include <algorithm>

#include "kernels/vectorised.hpp"

namespace mws::survey {

void Exposure::set(std::size_t line, double area, const Profile& profile) {
    for (std::size_t layer = 0; layer < layers_; ++layer) {
        const float* const shares =
            &profile.shares[layer * profile.nodes.size() + nodes_.first - profile.nodes.first];
        for (std::size_t at = 0; at < nodes_.size(); ++at) {
            areas_[layer * nodes_.size() + at].at[line] = area * shares[at];
        }
    }
}

void Exposure::write_basis(const Selection& selection, std::size_t node, const DistanceRun& run,
                           double* weights) {
    selection.response->basis(node, run.grid).write(run, weights);
}

void Exposure::work_out(const Selection& selection, std::size_t term, const DistanceRun& run,
                        const kernels::CpuPath& path, LineValues* weights) const {
    std::fill_n(weights, run.count, LineValues{});
    kernels::vectorised(path, [&] {
        for_each_node(selection, term, run, [&](auto, const auto& own, const LineValues& areas) {
            for (std::size_t row = 0; row < run.count; ++row) {
                if (own[row] != 0) {
                    add_scaled(weights[row], own[row], areas);
                }
            }
        });
    });
}

void Exposure::write(const Selection& selection, std::size_t term, const DistanceRun& run,
                     const DistanceGrids& grids, const kernels::CpuPath& path,
                     LineValues* weights) const {
    if (!selection.usual) {
        work_out(selection, term, run, path, weights);
        return;
    }
    constexpr std::uint64_t rows = DistanceGrids::order;
    const std::lock_guard lock(mutex_);
    for (std::uint64_t row = run.first; row < run.first + run.count;) {
        const std::uint64_t first = row / rows * rows;
        const auto [chunk, fresh] = chunks_.try_emplace({term, run.grid, first});
        if (fresh) {
            work_out(selection, term,
                     {run.grid, first, std::min(rows, grids.size(run.grid) - first)}, path,
                     chunk->second.data());
        }
        const std::uint64_t count = std::min(first + rows, run.first + run.count) - row;
        weights = std::copy_n(&chunk->second[row - first], count, weights);
        row += count;
    }
}

}  // namespace mws::survey
