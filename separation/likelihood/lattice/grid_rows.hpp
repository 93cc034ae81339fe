#pragma once

#include <array>

#include "kernels/routine.hpp"
#include "separation/likelihood/lattice/distance_grids.hpp"

namespace mws::survey {

/// Some layers of rows for each node in distance. Those of a whole grid are made once, and all
/// routines share them. Threads may use it at once.
class GridRows {
public:
    /// `fill(run, rows)` writes them into zeros. It must outlive the routine.
    template <class Fill>
    kernels::RowSpan in(kernels::Routine& routine, const DistanceGrids& grids,
                        const DistanceRun& run, std::size_t layers, const Fill& fill) const {
        const auto filled = [&](const DistanceRun& own) {
            std::vector<kernels::LineValues> rows(own.count * layers);
            fill(own, std::span(rows));
            return rows;
        };
        const std::optional<std::size_t> table = DistanceGrids::table_of(run.grid);
        if (!table) {
            return routine.constant(filled(run), layers);
        }
        const kernels::Constants& all = tables_[*table].get(
            [&] { return kernels::Constants(filled({run.grid, 0, grids.size(run.grid)})); });
        return routine.constant(all, layers).from(run.first);
    }

private:
    std::array<Lazy<kernels::Constants>, DistanceGrids::tables> tables_;
};

}  // namespace mws::survey
