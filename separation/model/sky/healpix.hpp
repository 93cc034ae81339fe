// The HEALPix grid of Górski et al. (2005, ApJ 622, 759).
#pragma once

#include <cstdint>

#include "common/vec3.hpp"

namespace mws::healpix {

/// Each of the 12 faces is an equal-area map of the unit square, with its southern corner at 0.
struct Place {
    unsigned face;
    double x;
    double y;
};

Place place_of(Vec3 direction);
Vec3 direction_of(const Place& place);

std::uint32_t nested_pixel(const Place& place, std::uint32_t nside);
Place southern_corner(std::uint32_t nested, std::uint32_t nside);
/// The nested number of a pixel that is given in either order.
std::uint32_t as_nested(std::uint32_t pixel, std::uint32_t nside, bool nested);

}  // namespace mws::healpix
