// What an integral is summed over: these directions times these radial nodes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "common/vec3.hpp"

namespace mws::kernels {

struct RadialNode {
    double distance;
    double weight;
};

struct AngleNode {
    double cos;
    double sin;
    double weight;
};

/// The direction at (mu, nu) is cos nu (cos mu * mu_0 + sin mu * mu_90) + sin nu * pole,
/// normalised: the published rotation is orthogonal to only twelve digits.
struct StripeFrame {
    Vec3 mu_0;
    Vec3 mu_90;
    Vec3 pole;
};

/// A product rule: the sum, over all triples of nodes, of the three weights' product times
/// density(sun + distance * direction). The full grid is one patch; a fast rule is many small ones.
struct Patch {
    std::span<const AngleNode> mu;
    std::span<const AngleNode> nu;
    std::span<const RadialNode> radial;

    /// Direction k has the nodes mu[k / nu.size()] and nu[k % nu.size()].
    [[nodiscard]] std::uint64_t directions() const { return std::uint64_t{mu.size()} * nu.size(); }
    [[nodiscard]] std::uint64_t points() const { return directions() * radial.size(); }
};

/// The full grid is summed in strips of this many consecutive directions; the last may be short.
/// Checkpoints count strips, so the number is part of their format.
inline constexpr std::size_t strip_size = 32;

inline std::uint64_t strip_count(const Patch& grid) {
    return (grid.directions() + strip_size - 1) / strip_size;
}

}  // namespace mws::kernels
