// The densities as the kernels take them. Lengths are in kpc, about the Galaxy's centre.
#pragma once

#include <cstddef>
#include <variant>
#include <vector>

#include "common/vec3.hpp"

namespace mws::kernels {

inline constexpr double sun_distance = 8.5;
inline constexpr Vec3 sun{-sun_distance, 0, 0};

/// The disk is exp(-disk_radial_decay R - disk_vertical_decay |z|), with the original's digits.
inline constexpr double disk_radial_decay = 0.285714286;
inline constexpr double disk_vertical_decay = 1.428571429;

inline constexpr std::size_t max_streams = 64;

/// The halo's fall with s = sqrt(x^2 + y^2 + z^2 / q^2). Branch on it only with a switch that has
/// no default: a new profile then fails to compile until every back end has its formula.
enum class Profile {
    hernquist,          ///< 1 / (s (s + r0)^3)
    general_hernquist,  ///< 1 / (s^inner (s + r0)^(3 - inner + outer))
    broken_power_law,   ///< (8.5 / s)^n, with n = inner where s < r0, else outer
};

/// halo_fraction * halo + (1 - halo_fraction) * disk.
struct Background {
    Profile profile = Profile::hernquist;
    /// Without a disk, halo_fraction is 1.
    bool has_disk = false;
    double halo_fraction = 1;
    double q = 1;
    double r0 = 1;
    double inner = 1;
    double outer = 1;
};

/// A bound on the power of s with which the halo rises or falls.
[[gnu::always_inline]] inline double steepest_power(const Background& background) {
    const double inner = __builtin_fabs(background.inner);
    switch (background.profile) {
        case Profile::hernquist:
        case Profile::general_hernquist:
            break;
        case Profile::broken_power_law: {
            const double outer = __builtin_fabs(background.outer);
            return inner > outer ? inner : outer;
        }
    }
    return inner + __builtin_fabs(3 - background.inner + background.outer);
}

/// exp(-D^2 / (2 sigma^2)), with D the distance from the line through `centre` along `axis`.
struct Stream {
    Vec3 centre;
    /// An orthonormal frame. A point's offset from the centre has the coordinates X, Y and Z in it,
    /// so that D^2 = X^2 + Y^2.
    Vec3 across_x;
    Vec3 across_y;
    Vec3 axis;
    /// Positive.
    double sigma = 1;
};

/// The density at one point, by the scalar reference's formulas.
double density_at(const Background& background, Vec3 point);
double density_at(const Stream& stream, Vec3 point);

/// One component.
using Density = std::variant<Background, Stream>;

/// Every component of one vector. Lists by component start with the background.
struct Densities {
    Background background;
    std::vector<Stream> streams;

    [[nodiscard]] std::size_t size() const { return 1 + streams.size(); }
    [[nodiscard]] Density operator[](std::size_t component) const {
        return component == 0 ? Density(background) : Density(streams[component - 1]);
    }
};

/// A weighted sum of a density and, on request, the related sums from which its gradient follows.
struct Moments {
    static constexpr std::size_t size = 6;
    /// The density itself, for either kind.
    static constexpr std::size_t value = 0;
    /// A background's derivatives. Those of the broken power law leave out its jump.
    static constexpr std::size_t by_halo_fraction = 1, by_q = 2, by_r0 = 3;
    /// A stream's density times X, Y, XZ, YZ and D^2.
    static constexpr std::size_t x = 1, y = 2, xz = 3, yz = 4, distance_squared = 5;

    double sums[size] = {};

    void add(double scale, const Moments& other) {
        for (std::size_t at = 0; at < size; ++at) {
            sums[at] += scale * other.sums[at];
        }
    }
};

}  // namespace mws::kernels
