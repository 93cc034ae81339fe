// Interpolates from a tile's lines of sight to those of one of its halves, and the adjoint of that.
#pragma once

#include <span>

#include "kernels/cpu_paths.hpp"
#include "separation/likelihood/lattice/lattice.hpp"

namespace mws::survey {

/// Tiles have 8 x 8 lines. Arrays are indexed by block, then by magnitude node.
class Refinement {
public:
    explicit Refinement(const kernels::CpuPath& path);

    /// Evaluates the polynomial through the tile's `values` on the half's lines.
    void interpolate(const Lattice::Tile& tile, const Lattice::Tile& half,
                     std::span<const kernels::LineValues> values,
                     std::span<kernels::LineValues> on_half) const;
    /// The adjoint of `interpolate`: adds the weights on the half's lines to those on the tile's.
    void gather(const Lattice::Tile& tile, const Lattice::Tile& half,
                std::span<const kernels::LineValues> on_half,
                std::span<kernels::LineValues> weights) const;

private:
    using Square = std::array<std::array<double, Lattice::along>, Lattice::along>;

    template <bool back>
    void apply(const Lattice::Tile& tile, const Lattice::Tile& half,
               std::span<const kernels::LineValues> in, std::span<kernels::LineValues> out) const;

    const kernels::CpuPath& path_;
    /// The interpolation matrix of each half, with a row for each of its nodes, and its transpose.
    std::array<Square, 2> matrices_{};
    std::array<Square, 2> transposes_{};
};

}  // namespace mws::survey
