// The lattice along a line of sight: nodes in apparent magnitude, nodes in true distance, and the
// convolution matrix that takes the second to the first.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <vector>

#include "common/gauss_rule.hpp"
#include "common/lazy.hpp"
#include "kernels/lattice.hpp"
#include "separation/likelihood/lattice/panels.hpp"

namespace mws {

/// The convolution from true distance to apparent magnitude, which is the same on every line.
struct MagnitudeKernel {
    /// The convolved density at a magnitude is Σ weight × density(position) over these points.
    std::function<std::vector<WeightedPoint>(double magnitude)> points;
    Interval magnitudes;
    /// In magnitudes: the luminosity function's least width, and the spacing of its points.
    double spread = 0;
    double spacing = 0;
    /// The luminosity function is truncated `reach` magnitudes to the faint side, where it has
    /// fallen to the fraction `cut_off` of its peak.
    double reach = 0;
    double cut_off = 0;
    /// The polynomials interpolate density × r^power.
    int power = 0;
};

/// Threads may use it at once.
class Depths {
public:
    /// The number of nodes in a panel of magnitude or of distance.
    static constexpr std::size_t order = 8;
    /// Each level halves the panels of the one before.
    static constexpr std::size_t magnitude_levels = 4;
    static constexpr std::size_t distance_levels = 5;

    explicit Depths(MagnitudeKernel kernel);

    [[nodiscard]] const MagnitudeKernel& kernel() const { return kernel_; }
    [[nodiscard]] const Panels& magnitudes(std::size_t level) const { return magnitudes_[level]; }
    /// Distance is measured as magnitude_at(r), the magnitude of a mean turnoff star there.
    [[nodiscard]] const Panels& distances(std::size_t level) const { return distances_[level]; }
    /// The convolution of density (d / r)^3 at the middle magnitude, whose apparent distance is d.
    [[nodiscard]] double response() const { return response_; }
    /// The true distances that contribute to some magnitude, in kpc.
    [[nodiscard]] Interval reach() const { return reach_; }

    [[nodiscard]] const kernels::Convolution& convolution(std::size_t magnitude_level,
                                                          std::size_t distance_level) const;

private:
    MagnitudeKernel kernel_;
    double response_ = 0;
    Interval reach_;
    std::vector<Panels> magnitudes_;
    std::vector<Panels> distances_;
    std::array<Lazy<kernels::Convolution>, magnitude_levels * distance_levels> convolutions_;
};

}  // namespace mws
