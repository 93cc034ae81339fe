#include "separation/likelihood/selection/exposure.hpp"

#include <algorithm>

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

std::vector<LineValues> Exposure::areas(const Selection& selection, std::size_t term,
                                        kernels::IndexRange nodes) const {
    const std::size_t all = selection.factors[term].size() / layers_;
    std::vector<LineValues> made(nodes.size());
    for (std::size_t node = std::max(nodes.first, nodes_.first);
         node < std::min(nodes.end, nodes_.end); ++node) {
        for (std::size_t layer = 0; layer < layers_; ++layer) {
            add_scaled(made[node - nodes.first], selection.factors[term][layer * all + node],
                       areas_[layer * nodes_.size() + node - nodes_.first]);
        }
    }
    return made;
}

void Exposure::work_out(const Selection& selection, std::size_t term, const DistanceRun& run,
                        const kernels::CpuPath& path, LineValues* weights) const {
    const kernels::IndexRange nodes = selection.response->nodes_for(run);
    const std::vector<LineValues> basis = selection.response->basis_on(nodes, run);
    const std::vector<LineValues> own = areas(selection, term, nodes);
    combine(path, kernels::rows_at(weights), run.count,
            std::array{product_of(basis.data(), 1, blocks_for(run.count) * LineValues::size,
                                  kernels::rows_at(own.data()), own.size())});
}

std::vector<LineValues> Exposure::weights(const Selection& selection, std::size_t term,
                                          const DistanceRun& run, const DistanceGrids& grids,
                                          const kernels::CpuPath& path) const {
    std::vector<LineValues> made(run.count);
    LineValues* weights = made.data();
    constexpr std::uint64_t rows = DistanceGrids::order;
    if (!selection.usual) {
        for (std::uint64_t done = 0; done < run.count; done += rows) {
            work_out(selection, term,
                     {run.grid, run.first + done, std::min(rows, run.count - done)}, path,
                     weights + done);
        }
        return made;
    }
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
    return made;
}

}  // namespace mws::survey
