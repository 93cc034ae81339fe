// Conversions go through the HEALPix projection, in units of 45 degrees. There each face is a
// square that stands on a corner, and reaches 1 to each side of its middle.
#include "separation/model/sky/healpix.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace mws::healpix {
namespace {

constexpr double eighth_turn = std::numbers::pi / 4;

struct Projected {
    double east;
    double north;
};

Projected middle_of(unsigned face) {
    const unsigned row = face / 4;
    return {2.0 * (face % 4) + (row == 1 ? 0 : 1), 1.0 - row};
}

Vec3 unit_vector_at(double longitude, double z) {
    const double level = std::sqrt(std::max(0.0, 1 - z * z));
    return {level * std::cos(longitude), level * std::sin(longitude), z};
}

/// The longitude is from -8 to 8, in units of 45 degrees.
Place place_at(double longitude, double z) {
    const double turned = longitude + 8;
    Projected at{turned < 8 ? turned : turned - 8, 1.5 * z};
    const auto quarter = static_cast<unsigned>(at.east / 2);
    unsigned face = quarter + (at.north > 0 ? 0 : 8);
    const double meridian = middle_of(face).east;
    if (std::abs(at.north) > 1) {
        const double squeeze = std::sqrt(3 * std::max(0.0, 1 - std::abs(z)));
        at = {meridian + (at.east - meridian) * squeeze, std::copysign(2 - squeeze, at.north)};
    } else if (std::abs(at.north) < std::abs(at.east - meridian)) {
        face = 4 + (quarter + (at.east > meridian ? 1 : 0)) % 4;
    }
    const double onward = at.east - middle_of(face).east;
    const double east = onward > 4 ? onward - 8 : onward;
    const double north = at.north - middle_of(face).north + 1;
    return {face, (north + east) / 2, (north - east) / 2};
}

Place ring_pixel_middle(std::uint32_t pixel, std::uint32_t nside) {
    const std::uint32_t cap = 2 * nside * (nside - 1);
    const std::uint32_t mirrored = 12 * nside * nside - 1 - pixel;
    if (const std::uint32_t polar = std::min(pixel, mirrored); polar < cap) {
        const double ring = std::floor((1 + std::sqrt(1 + 2.0 * polar)) / 2);
        const double side = polar == pixel ? 1 : -1;
        return place_at(side * 2 * (polar - 2 * ring * (ring - 1) + 0.5) / ring,
                        side * (1 - ring * ring / (3.0 * nside * nside)));
    }
    const std::uint32_t below_cap = (pixel - cap) / (4 * nside);
    const double step = (pixel - cap) % (4 * nside) + (below_cap % 2 == 0 ? 0.5 : 0);
    return place_at(2 * step / nside, (2 - 2.0 * below_cap / nside) / 3);
}

}  // namespace

Place place_of(Vec3 direction) {
    return place_at(std::atan2(direction.y, direction.x) / eighth_turn, direction.z);
}

Vec3 direction_of(const Place& place) {
    const Projected middle = middle_of(place.face);
    const double east = place.x - place.y;
    const double north = middle.north + place.x + place.y - 1;
    if (std::abs(north) <= 1) {
        return unit_vector_at(eighth_turn * (middle.east + east), north / 1.5);
    }
    const double squeeze = std::max(2 - std::abs(north), 1e-12);
    return unit_vector_at(eighth_turn * (middle.east + east / squeeze),
                          std::copysign(1 - squeeze * squeeze / 3, north));
}

std::uint32_t nested_pixel(const Place& place, std::uint32_t nside) {
    const auto step = [&](double share) {
        return static_cast<std::uint32_t>(std::clamp(share * nside, 0.0, nside - 1.0));
    };
    const std::uint32_t x = step(place.x);
    const std::uint32_t y = step(place.y);
    std::uint32_t pixel = place.face * nside * nside;
    for (std::uint32_t bit = 1; bit < nside; bit *= 2) {
        pixel += ((x & bit) + 2 * (y & bit)) * bit;
    }
    return pixel;
}

Place southern_corner(std::uint32_t nested, std::uint32_t nside) {
    Place place{nested / (nside * nside), 0, 0};
    for (std::uint32_t bit = 1; bit < nside; bit *= 2, nested /= 4) {
        place.x += static_cast<double>(nested % 2 * bit) / nside;
        place.y += static_cast<double>(nested / 2 % 2 * bit) / nside;
    }
    return place;
}

std::uint32_t as_nested(std::uint32_t pixel, std::uint32_t nside, bool nested) {
    return nested ? pixel : nested_pixel(ring_pixel_middle(pixel, nside), nside);
}

}  // namespace mws::healpix
