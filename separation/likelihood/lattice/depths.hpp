// Nodes along a line of sight, in apparent magnitude and in ln r, and the maps between them.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "separation/likelihood/lattice/grid_rows.hpp"
#include "separation/model/selection/luminosity_function.hpp"

namespace mws::survey {

/// A matrix and its transpose.
struct LinearMap {
    kernels::BandMatrix forward;
    kernels::BandMatrix backward;
};

/// Threads may use it at once.
class Depths {
public:
    /// The number of nodes in a panel of magnitude.
    static constexpr std::size_t order = 8;
    /// Each level halves the panels of the one before.
    static constexpr std::size_t magnitude_levels = 4;

    /// The luminosity function must outlive it.
    Depths(const LuminosityFunction& luminosity_function, Interval magnitudes);

    [[nodiscard]] const Panels& magnitudes(std::size_t level) const { return magnitudes_[level]; }
    /// The true distances that contribute to some magnitude, in kpc.
    [[nodiscard]] Interval reach() const { return reach_; }

    [[nodiscard]] const DistanceGrids& distances() const { return distances_; }
    /// Two layers for each node of the run: r and ln r.
    kernels::RowSpan distances_in(kernels::Routine& routine, const DistanceRun& run) const;

    /// Takes density r^3 at the distance nodes to `seen`, its mean over the luminosity function, at
    /// the magnitude nodes. The grid must be one that can be tabulated.
    [[nodiscard]] const LinearMap& convolution(std::size_t magnitude_level,
                                               DistanceGrid grid) const;
    /// Interpolates from one level of magnitudes to a finer one.
    [[nodiscard]] const LinearMap& interpolation(std::size_t coarse, std::size_t fine) const;

private:
    const LuminosityFunction& luminosity_function_;
    DistanceGrids distances_;
    GridRows distance_rows_;
    Interval reach_;
    std::vector<Panels> magnitudes_;
    std::array<Lazy<LinearMap>, magnitude_levels * DistanceGrids::tables> convolutions_;
    std::array<Lazy<LinearMap>, magnitude_levels * magnitude_levels> interpolations_;
};

}  // namespace mws::survey
