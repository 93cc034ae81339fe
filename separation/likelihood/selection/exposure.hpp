// A patchy field's sky on a block of lines: its solid angle times its SelectionFactors, at each
// node in magnitude. It gives each line weights in distance of its own.
#pragma once

#include <map>
#include <mutex>

#include "separation/likelihood/selection/profiles.hpp"

namespace mws::survey {

/// Once it is filled, threads may use it at once.
class Exposure {
public:
    Exposure(kernels::IndexRange nodes, std::size_t layers)
        : nodes_(nodes), layers_(layers), areas_(layers * nodes.size()) {}

    [[nodiscard]] kernels::IndexRange nodes() const { return nodes_; }
    /// Adds a sample that has those areas on the lines. Its profile must have the same nodes.
    void add(const LineValues& areas, const Profile& profile) {
        for (std::size_t at = 0; at < areas_.size(); ++at) {
            add_scaled(areas_[at], profile.shares[at], areas);
        }
    }
    /// The profile must have all of its nodes.
    void set(std::size_t line, double area, const Profile& profile);

    /// Calls `visit(node, weights, areas)` for the nodes that reach the run, which has no more rows
    /// than a block has lines. That term's weight on a row and line is Σ weights[row] ×
    /// areas[line].
    void for_each_node(const Selection& selection, std::size_t term, const DistanceRun& run,
                       const auto& visit) const {
        const kernels::IndexRange reached = selection.response->nodes_for(run);
        const std::size_t all = selection.factors[term].size() / layers_;
        std::array<double, LineValues::size> weights{};
        for (std::size_t node = std::max(reached.first, nodes_.first);
             node < std::min(reached.end, nodes_.end); ++node) {
            write_basis(selection, node, run, weights.data());
            LineValues areas{};
            for (std::size_t layer = 0; layer < layers_; ++layer) {
                add_scaled(areas, selection.factors[term][layer * all + node],
                           areas_[layer * nodes_.size() + node - nodes_.first]);
            }
            visit(node, weights, areas);
        }
    }
    /// Writes those weights. The usual selection's are worked out only once.
    void write(const Selection& selection, std::size_t term, const DistanceRun& run,
               const DistanceGrids& grids, const kernels::CpuPath& path, LineValues* weights) const;

private:
    using Chunk = std::array<LineValues, DistanceGrids::order>;

    [[gnu::noinline]] static void write_basis(const Selection& selection, std::size_t node,
                                              const DistanceRun& run, double* weights);
    void work_out(const Selection& selection, std::size_t term, const DistanceRun& run,
                  const kernels::CpuPath& path, LineValues* weights) const;

    kernels::IndexRange nodes_;
    std::size_t layers_;
    /// By layer, and then by node.
    std::vector<LineValues> areas_;
    mutable std::mutex mutex_;
    /// By term, grid and first row.
    mutable std::map<std::tuple<std::size_t, DistanceGrid, std::uint64_t>, Chunk> chunks_;
};

}  // namespace mws::survey
