// Directions on the sky and distances along them. Angles are in degrees.
#pragma once

#include <array>
#include <cstddef>
#include <numbers>

#include "common/vec3.hpp"
#include "kernels/patch.hpp"

namespace mws {

constexpr double radians(double angle) { return angle * (std::numbers::pi / 180); }
constexpr double degrees(double angle) { return angle * (180 / std::numbers::pi); }

inline constexpr double magnitudes_per_e_fold = 5 / std::numbers::ln10;

/// A turnoff star's distance in kpc, 10^((magnitude - 14.2) / 5), and the inverse.
double distance_at(double magnitude);
double magnitude_at(double distance);

struct GalacticAngles {
    double l;
    double b;
};

struct StripeAngles {
    double mu;
    double nu;
};

struct Cone {
    Vec3 middle;
    /// The angular radius, in radians.
    double radius = 0;
};

Vec3 galactic_direction(double l, double b);
/// galactic_directions converts this many at once, to 5e-16 and several times as fast as
/// galactic_direction. l must be finite, and b from -90 to 90.
inline constexpr std::size_t angles_at_once = 32;
std::array<Vec3, angles_at_once> galactic_directions(
    std::array<GalacticAngles, angles_at_once> angles);
/// l is from 0 to 360.
GalacticAngles galactic_angles(Vec3 direction);
/// The direction, in Galactic axes, of a right ascension and declination (J2000).
Vec3 equatorial_direction(double right_ascension, double declination);

kernels::StripeFrame stripe_frame(int wedge);
/// A right-handed frame with that pole, whose longitude 0 is the meridian through `origin`.
kernels::StripeFrame frame_about(Vec3 pole, Vec3 origin);
Vec3 stripe_direction(const kernels::StripeFrame& frame, double mu, double nu);
/// mu is within 180 degrees of `near_mu`.
StripeAngles stripe_angles(const kernels::StripeFrame& frame, Vec3 direction, double near_mu = 180);

}  // namespace mws
