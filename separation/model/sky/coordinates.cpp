#include "separation/model/coordinates.hpp"

#include <array>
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

/// 1 / n!, with the signs of the sine's and cosine's series.
constexpr auto taylor_series = [] {
    std::array<double, 18> terms{1};
    for (std::size_t n = 1; n < terms.size(); ++n) {
        terms[n] = terms[n - 1] / static_cast<double>(n) * (n % 2 == 0 ? -1 : 1);
    }
    return terms;
}();

struct SineCosine {
    double sin;
    double cos;
};

/// Valid to 1e6 degrees. Unlike the C library's it has no branch, so a loop over it is vectorised.
[[gnu::always_inline]] inline SineCosine sine_and_cosine(double angle) {
    // pi / 2 in two parts. The first has few bits, so that its multiples are exact.
    constexpr std::array quarter_turn{1.57079632673412561417, 6.07710050650619224932e-11};
    const auto quarters = static_cast<int>(angle * (1.0 / 90) + std::copysign(0.5, angle));
    const double x = (radians(angle) - quarters * quarter_turn[0]) - quarters * quarter_turn[1];
    double sin = 0;
    double cos = 0;
#pragma GCC unroll 9
    for (std::size_t power = taylor_series.size(); power > 0; power -= 2) {
        sin = sin * (x * x) + taylor_series[power - 1];
        cos = cos * (x * x) + taylor_series[power - 2];
    }
    sin *= x;
    const int sign = 1 - (quarters & 2);
    const double quarters_sin = sign * (quarters & 1);
    const double quarters_cos = sign * (~quarters & 1);
    return {sin * quarters_cos + cos * quarters_sin, cos * quarters_cos - sin * quarters_sin};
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

std::array<Vec3, angles_at_once> galactic_directions(
    std::array<GalacticAngles, angles_at_once> angles) {
    for (GalacticAngles& at : angles) {
        at.l = std::abs(at.l) < 1e6 ? at.l : std::remainder(at.l, 360);
    }
    double x[angles_at_once];
    double y[angles_at_once];
    double z[angles_at_once];
    for (std::size_t at = 0; at < angles_at_once; ++at) {
        const SineCosine l = sine_and_cosine(angles[at].l);
        const SineCosine b = sine_and_cosine(angles[at].b);
        x[at] = b.cos * l.cos;
        y[at] = b.cos * l.sin;
        z[at] = b.sin;
    }
    std::array<Vec3, angles_at_once> directions;
    for (std::size_t at = 0; at < angles_at_once; ++at) {
        directions[at] = {x[at], y[at], z[at]};
    }
    return directions;
}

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

kernels::StripeFrame frame_about(Vec3 pole, Vec3 origin) {
    const Vec3 quarter = normalised(cross(pole, origin));
    return {cross(quarter, pole), quarter, pole};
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
