// The stars as the kernels take them: all that does not depend on the vector, worked out once.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "kernels/density.hpp"

namespace mws::kernels {

/// Stars that lie near each other, so that one choice of nodes suits them all. With
/// point = sun + ratio * distance * (x, y, z), the observed density at a star is
///     seen = norm * sum over nodes of weight * 2^(tilt * t_squared) * density(point)
/// and halo_fraction * offset is added to the background's.
struct alignas(64) StarBlock {
    static constexpr std::size_t size = 32;
    double x[size];
    double y[size];
    double z[size];
    double distance[size];
    double norm[size];
    /// Narrows the shared luminosity function to this star's. It is never positive.
    double tilt[size];
    double offset[size];
    /// 1 for a star, 0 for the copies of the last star that fill the last block.
    double present[size];
};

struct SpreadNode {
    double ratio;
    double weight;
    double t_squared;
};

/// One side of the convolution along the line of sight. The weights have a kink between the sides.
struct SpreadSide {
    static constexpr std::size_t max_order = 28;
    /// The model's own nodes, by ascending ratio. There may be none.
    std::vector<SpreadNode> nodes;
    double total_weight = 0;
    /// rules[n] is the n-point Gauss rule of `nodes`, for 1 <= n <= max_order and n < nodes.size().
    std::array<std::vector<SpreadNode>, max_order + 1> rules;
    /// Whether any t_squared and any star's tilt differ from 0.
    bool tilted = false;
};

struct StarField {
    std::vector<StarBlock> blocks;
    std::array<SpreadSide, 2> sides;
    std::size_t star_count = 0;
};

/// One vector's components, normalised by their integrals.
struct Mixture {
    Densities densities;
    /// A component's share of a star is scale * seen, the model's p / T. The scales are finite.
    std::vector<double> scales;
    /// A share of smaller magnitude counts as vanished_log10 in its component's own likelihood.
    double vanishing_share = 0;
};

inline constexpr double vanished_log10 = -241;

struct StarRequest {
    /// The relative error allowed in a star's total share. With 0, every node is visited.
    double tolerance = 0;
    /// Whether each component's own likelihood is wanted.
    bool components = true;
};

/// Sums over stars.
struct StarSums {
    /// Σ log10 of the total share.
    double total = 0;
    /// Σ log10 of each component's share. Empty unless requested.
    std::vector<double> components;
};

}  // namespace mws::kernels
