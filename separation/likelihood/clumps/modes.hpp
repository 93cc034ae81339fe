// The clumps as a sum of modes, each the product of one on the sky and one in magnitude. Their
// amplitudes are independent unit normals, and the stars measure them nearly independently too.
#pragma once

#include "separation/likelihood/clumps/grid.hpp"

namespace mws::survey {

/// A number for each mode. Those that pad a block belong to none, and are 0.
using ModeValues = std::vector<LineValues>;
/// A number for each patch and bin.
using Levels = std::vector<LineValues>;

double dot(const ModeValues& one, const ModeValues& other, const kernels::CpuPath& path);

/// Threads may use it at once.
class ClumpModes {
public:
    /// It keeps the modes that the stars can measure. The grid must outlive it.
    ClumpModes(const ClumpGrid& own_grid, const Clumps& own_clumps, const kernels::CpuPath& path);

    /// The field with those amplitudes, as a level and three slopes in each patch and bin.
    [[nodiscard]] PatchSums field(const ModeValues& amplitudes, const kernels::CpuPath& path) const;
    /// The transpose of that, and of its levels alone.
    [[nodiscard]] ModeValues project(const PatchSums& sums, const kernels::CpuPath& path) const;
    [[nodiscard]] ModeValues project(const Levels& levels, const kernels::CpuPath& path) const;

    /// About the amplitudes that the stars would give to a change of ln rate by those levels.
    [[nodiscard]] ModeValues imitate(Levels levels, const kernels::CpuPath& path) const;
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
    struct DepthMode {
        LineValues shape;
        /// Its blocks in a ModeValues, and how many modes of the sky it has.
        kernels::IndexRange blocks;
        std::size_t count;
    };

    /// Σ amplitude × mode(sky's value) × mode(depth's value).
    [[nodiscard]] Levels levels(const ModeValues& amplitudes, const auto& mode) const;

    const SkyModes* sky_ = nullptr;
    std::vector<DepthMode> depths_;
    /// Their shapes again, with a number for each mode.
    std::vector<LineValues> by_bin_;
    /// The square roots of the strengths.
    ModeValues scales_;
};

}  // namespace mws::survey
