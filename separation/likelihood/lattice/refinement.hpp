// Interpolates from a tile's lines of sight to those of one of its halves, and the adjoint of that.
#pragma once

#include "kernels/cpu_paths.hpp"
#include "separation/likelihood/lattice/lattice.hpp"

namespace mws::survey {

/// Arrays are indexed by block, then by each of the `nodes` in magnitude.
struct Refinement {
    const kernels::CpuPath& path;
    const Lattice::Tile& tile;
    const Lattice::Tile& half;
    std::size_t across;
    std::size_t nodes;

    /// Evaluates the polynomial through the tile's `values` on the half's lines.
    void interpolate(const kernels::LineValues* values, kernels::LineValues* on_half) const;
    /// The adjoint of `interpolate`: adds the weights on the half's lines to those on the tile's.
    void gather(const kernels::LineValues* on_half, kernels::LineValues* weights) const;
};

}  // namespace mws::survey
