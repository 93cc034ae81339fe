// From a tile's lines to those of one of its halves, and back.
#pragma once

#include <span>

#include "kernels/cpu_paths.hpp"
#include "separation/likelihood/lattice/lattice.hpp"

namespace mws::survey {

/// Lists are by block and then magnitude node, for tiles of 8 x 8 lines.
class Refinement {
public:
    explicit Refinement(const kernels::CpuPath& path);

    /// Sets the polynomial's values on the half's lines.
    void interpolate(const Lattice::Tile& tile, const Lattice::Tile& half,
                     std::span<const kernels::LineValues> values,
                     std::span<kernels::LineValues> on_half) const;
    /// The transpose, which adds weights on the half's lines to those on the tile's.
    void gather(const Lattice::Tile& tile, const Lattice::Tile& half,
                std::span<const kernels::LineValues> on_half,
                std::span<kernels::LineValues> weights) const;

private:
    using Square = std::array<std::array<double, Lattice::along>, Lattice::along>;

    template <bool back>
    void apply(const Lattice::Tile& tile, const Lattice::Tile& half,
               std::span<const kernels::LineValues> in, std::span<kernels::LineValues> out) const;

    const kernels::CpuPath& path_;
    /// By half: a row for each of its nodes, and the transpose.
    std::array<Square, 2> matrices_{};
    std::array<Square, 2> transposes_{};
};

}  // namespace mws::survey
