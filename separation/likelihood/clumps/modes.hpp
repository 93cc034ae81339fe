// The clumps as a sum of modes, each the product of one on the sky and one in magnitude. Their
// amplitudes are independent unit normals, and the stars measure them nearly independently too.
#pragma once

#include "kernels/cpu_routines.hpp"
#include "separation/likelihood/clumps/grid.hpp"

namespace mws::survey {

/// A number for each mode. Those that pad a block belong to none, and are 0.
using ModeValues = std::vector<LineValues>;
/// A number for each patch and bin.
using Levels = std::vector<LineValues>;

/// PatchSums in either precision.
template <class Row>
using PatchRows = std::vector<std::array<Row, sums_in_a_patch>>;

double dot(const ModeValues& one, const ModeValues& other, const kernels::CpuPath& path);

/// Threads may use it at once.
class ClumpModes {
public:
    /// It keeps the modes that the stars can measure. The grid must outlive it.
    ClumpModes(const ClumpGrid& own_grid, const Clumps& own_clumps, const kernels::CpuPath& path);

    /// Writes the field with those amplitudes, as a level and three slopes in each patch and bin.
    template <class Row>
    void write_field(const ModeValues& amplitudes, PatchRows<Row>& field,
                     const kernels::CpuPath& path) const;
    /// The transpose of that, and of its levels alone.
    template <class Row>
    [[nodiscard]] ModeValues project(const PatchRows<Row>& sums,
                                     const kernels::CpuPath& path) const;
    template <class Row>
    [[nodiscard]] ModeValues project(const std::vector<Row>& levels,
                                     const kernels::CpuPath& path) const;

    /// About the amplitudes that the stars would give to a change of ln rate by those levels. It is
    /// a guess, and so takes floats.
    [[nodiscard]] ModeValues imitate(const Levels& levels, const kernels::CpuPath& path) const;
    /// Divides by 1 + strength, which is nearly the amplitudes' curvature.
    [[nodiscard]] ModeValues eased(ModeValues pull) const;

    const ClumpGrid& grid;
    Clumps clumps;
    /// Each mode's variance over that of the stars' noise.
    ModeValues strengths;
    /// Σ ln(1 + strength).
    double log_determinant = 0;
    /// Minus half the variance of the field that the stars decide, which gives its exponential a
    /// mean of 1.
    Levels offsets;

private:
    /// Its blocks in a ModeValues, and how many modes of the sky it has.
    struct DepthMode {
        kernels::IndexRange blocks;
        std::size_t count;
    };

    /// For each mode in depth, Σ amplitude × `shapes`, which are laid out as SkyModes::by_mode. It
    /// has a block for each of the patches'.
    template <class Row>
    [[nodiscard]] std::vector<Row> on_sky(const ModeValues& amplitudes, std::span<const Row> shapes,
                                          const kernels::CpuPath& path) const;
    /// Writes Σ that × the mode's shape in depth, for each patch.
    template <class Row>
    void in_depth(const std::vector<Row>& sky, std::span<const Row> shapes, kernels::PlacedRows out,
                  const kernels::CpuPath& path) const;
    /// The terms give each patch a number for each mode in depth.
    template <class Row>
    [[nodiscard]] ModeValues from_patches(std::span<const kernels::PlacedTerm> terms,
                                          const kernels::CpuPath& path) const;

    const SkyModes* sky_ = nullptr;
    std::vector<DepthMode> depths_;
    /// Their levels and their slopes in magnitude, by mode; and the same by bin.
    std::array<kernels::Constants, 2> shapes_;
    std::array<kernels::Constants, 2> by_bin_;
    /// The square roots of the strengths.
    ModeValues scales_;
};

}  // namespace mws::survey
