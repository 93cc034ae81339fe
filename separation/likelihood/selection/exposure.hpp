// A patchy field's sky on a block of lines: its solid angle times its SelectionFactors, at each
// node in magnitude. It gives each line weights in distance of its own.
#pragma once

#include <map>
#include <mutex>

#include "kernels/cpu_routines.hpp"
#include "separation/likelihood/selection/profiles.hpp"

namespace mws::survey {

/// Once it is filled, threads may use it at once.
class Exposure {
public:
    Exposure(kernels::IndexRange nodes, std::size_t layers)
        : nodes_(nodes), layers_(layers), areas_(layers * nodes.size()) {}

    [[nodiscard]] kernels::IndexRange nodes() const { return nodes_; }
    /// It takes each sample's profile, which must have the same nodes, and its areas on the lines.
    kernels::OuterSums sums(const kernels::CpuPath& path) { return {path, areas_}; }
    /// The profile must have all of its nodes.
    void set(std::size_t line, double area, const Profile& profile);

    /// That term's solid angles at those nodes. They are 0 at any that it lacks.
    [[nodiscard]] std::vector<LineValues> areas(const Selection& selection, std::size_t term,
                                                kernels::IndexRange nodes) const;
    /// Its weights at the run's nodes. The usual selection's are worked out only once.
    [[nodiscard]] std::vector<LineValues> weights(const Selection& selection, std::size_t term,
                                                  const DistanceRun& run,
                                                  const DistanceGrids& grids,
                                                  const kernels::CpuPath& path) const;

private:
    using Chunk = std::array<LineValues, DistanceGrids::order>;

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
