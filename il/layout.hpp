// What the host and the kernel agree on. The kernel is
//
//     sum_rays(global sums, global rays, global tables, uint first_ray)
//
// Each work item takes one Ray, and stores at sums[ray * components + component] the sum over the
// ray's radial nodes of weight * density.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "common/vec3.hpp"
#include "kernels/density.hpp"

namespace mws::il {

inline constexpr const char* kernel_name = "sum_rays";
inline constexpr std::size_t group_size = 64;

/// Which components a kernel sums. A disk comes only with a halo.
struct Shape {
    bool halo = false;
    bool disk = false;
    std::size_t streams = 0;

    static Shape of(const kernels::Densities& densities) {
        return {true, densities.background.has_disk, densities.streams.size()};
    }

    [[nodiscard]] std::size_t components() const { return (halo ? 1 : 0) + streams; }
    auto operator<=>(const Shape&) const = default;
};

/// Its table holds HaloConstants if there is a halo, two StreamCoordinate for each stream, and then
/// `nodes` of kernels::RadialNode.
struct Ray {
    Vec3 direction;
    /// The table's offset, in bytes from the start of all the tables.
    std::uint32_t table = 0;
    std::uint32_t nodes = 0;
};

struct HaloConstants {
    double inverse_q;
    double r0;
    double halo_fraction;
    double disk_fraction;
};

/// One of a stream's X and Y, as dot(across, point - sun) + at_sun, scaled so that the density is
/// 2^-(X^2 + Y^2).
struct StreamCoordinate {
    Vec3 across;
    double at_sun;
};

/// The kernel reads each as two slots of two doubles.
static_assert(sizeof(Ray) == 32 && sizeof(HaloConstants) == 32 && sizeof(StreamCoordinate) == 32);

/// The kernel's input.
struct Batch {
    Shape shape;
    /// The number of rays is a multiple of group_size.
    std::vector<Ray> rays;
    std::vector<double> tables;
};

/// Where the driver puts the arguments: one UAV for all pointers, and slots of constant buffer 1.
struct Binding {
    unsigned uav = 0;
    unsigned sums = 0;
    unsigned rays = 1;
    unsigned tables = 2;
    unsigned first_ray = 3;

    bool operator==(const Binding&) const = default;
};

}  // namespace mws::il
