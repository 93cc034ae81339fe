#include "separation/model/coordinates.hpp"

#include <cmath>

namespace mws {
namespace {

constexpr double magnitude_at_one_kpc = 14.2;
/// The right ascension at which every stripe crosses the equator.
constexpr double survey_node = 95;

Vec3 equatorial_to_galactic(Vec3 v) {
    return {dot({-0.054875539726, -0.873437108010, -0.483834985808}, v),
            dot({0.494109453312, -0.444829589425, 0.746982251810}, v),
            dot({-0.867666135858, -0.198076386122, 0.455983795705}, v)};
}

Vec3 unit_vector(double longitude, double latitude) {
    const double across = std::cos(radians(latitude));
    return {across * std::cos(radians(longitude)), across * std::sin(radians(longitude)),
            std::sin(radians(latitude))};
}

Vec3 turned_about_z(Vec3 v, double angle) {
    const double cos = std::cos(radians(angle));
    const double sin = std::sin(radians(angle));
    return {cos * v.x - sin * v.y, sin * v.x + cos * v.y, v.z};
}

Vec3 turned_about_x(Vec3 v, double angle) {
    const Vec3 turned = turned_about_z({v.y, v.z, v.x}, angle);
    return {turned.z, turned.x, turned.y};
}

/// The longitude is within 180 degrees of `near`.
StripeAngles angles_of(Vec3 v, double near) {
    return {near + std::remainder(degrees(std::atan2(v.y, v.x)) - near, 360),
            degrees(std::atan2(v.z, std::hypot(v.x, v.y)))};
}

}  // namespace

double distance_at(double magnitude) {
    return std::pow(10.0, (magnitude - magnitude_at_one_kpc) / 5);
}

double magnitude_at(double distance) {
    return magnitude_at_one_kpc + 5 / std::numbers::ln10 * std::log(distance);
}

Vec3 galactic_direction(double l, double b) { return unit_vector(l, b); }

GalacticAngles galactic_angles(Vec3 direction) {
    const auto [l, b] = angles_of(direction, 180);
    return {l, b};
}

Vec3 equatorial_direction(double right_ascension, double declination) {
    return normalised(equatorial_to_galactic(unit_vector(right_ascension, declination)));
}

kernels::StripeFrame stripe_frame(int wedge) {
    const double inclination = 2.5 * wedge - 25 - (wedge > 46 ? 180 : 0);
    const auto to_galactic = [&](Vec3 v) {
        const Vec3 inclined = turned_about_x(turned_about_z(v, -survey_node), inclination);
        return equatorial_to_galactic(turned_about_z(inclined, survey_node));
    };
    return {to_galactic({1, 0, 0}), to_galactic({0, 1, 0}), to_galactic({0, 0, 1})};
}

Vec3 stripe_direction(const kernels::StripeFrame& frame, double mu, double nu) {
    const Vec3 v = unit_vector(mu, nu);
    return normalised(v.x * frame.mu_0 + v.y * frame.mu_90 + v.z * frame.pole);
}

StripeAngles stripe_angles(const kernels::StripeFrame& frame, Vec3 direction, double near_mu) {
    return angles_of(
        {dot(direction, frame.mu_0), dot(direction, frame.mu_90), dot(direction, frame.pole)},
        near_mu);
}

}  // namespace mws
