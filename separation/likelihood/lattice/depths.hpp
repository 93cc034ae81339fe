// The lattice along a line of sight: nodes in magnitude and in distance, and the matrix between.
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

/// How a survey sees a density along any line of sight.
struct MagnitudeKernel {
    /// At one magnitude it sees the sum of these weights times the density at these distances.
    std::function<std::vector<WeightedPoint>(double magnitude)> points;
    Interval magnitudes;
    /// In magnitudes: the least width of the spread, and the spacing of its points.
    double spread = 0;
    double spacing = 0;
    /// The spread is cut off where the true distance is so many magnitudes nearer, at this share of
    /// its peak.
    double reach = 0;
    double cut_off = 0;
    /// The density times this power of the distance is what polynomials stand for.
    int power = 0;
};

/// Threads may use it at once.
class Depths {
public:
    /// Nodes in a panel of either depth.
    static constexpr std::size_t order = 8;
    /// Each level halves the panels of the one before.
    static constexpr std::size_t magnitude_levels = 4;
    static constexpr std::size_t distance_levels = 5;

    explicit Depths(MagnitudeKernel kernel);

    [[nodiscard]] const MagnitudeKernel& kernel() const { return kernel_; }
    [[nodiscard]] const Panels& magnitudes(std::size_t level) const { return magnitudes_[level]; }
    /// Positions are the magnitudes that a turnoff star would have there without the spread.
    [[nodiscard]] const Panels& distances(std::size_t level) const { return distances_[level]; }
    /// What the survey sees of a density of 1 per cubic distance, at a middling magnitude.
    [[nodiscard]] double response() const { return response_; }
    /// The true distances that it reaches.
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
