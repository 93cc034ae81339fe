// A Plummer sphere.
#include "separation/model/densities/kinds/gaussian.hpp"

namespace mws::survey {
namespace {

struct PlummerScale {
    double ln_density;
    Core core;

    std::optional<FeatureScale> operator()(const SkyCone& sky_cone) const {
        const double distance = length(core.place);
        const double gap = gap_between(sky_cone.cone, core.place);
        const double along = distance * std::cos(gap);
        // From the centre to the cone at a distance r, with the radius added in squares.
        const double nearest = std::hypot(core.radius, distance * std::sin(gap));
        const auto apart = [&](double r) { return std::hypot(nearest, r - along); };
        const auto log_at = [&](double r) {
            return ln_density + 3 * std::log(r) - 5 * std::log(apart(r) / core.radius);
        };
        const auto held = [&](double r) {
            return std::clamp(r, sky_cone.reach.min, sky_cone.reach.max);
        };
        // Density r^3 peaks where 2 r^2 + along r = 3 (nearest^2 + along^2).
        const double log_peak =
            log_at(held((std::sqrt(25 * along * along + 24 * nearest * nearest) - along) / 4));
        if (log_peak <= sky_cone.log_negligible) {
            return {};
        }
        // The tails are smoother than the core, for their distance from the centre.
        const double r = held(along);
        const double width = 0.4 * apart(r) / std::max(r, std::min(distance, sky_cone.reach.max));
        return FeatureScale{.angle = std::min(width, 0.4),
                            .depth = std::min(width, 0.4),
                            .distances = sky_cone.reach,
                            .log_peak = log_peak,
                            .uneven = width < 0.15};
    }
};

struct Satellite {
    static auto log_shape(double /*sun*/, auto l, auto b, auto distance, auto radius) {
        return [centre = place_at(l, b, distance),
                by_radius = 1 / square(radius)](const Point& at) {
            const Symbol along = dot(centre, at.direction);
            const Triple aside = centre + -along * at.direction;
            return -2.5 * log(1 + by_radius * dot(aside, aside) + by_radius * square(at.r - along));
        };
    }

    static PlummerScale feature_scale(double /*sun*/, double ln_density, double l, double b,
                                      double distance, double radius) {
        return {ln_density, {distance * galactic_direction(l, b), radius}};
    }
};

/// It has one place, and runs along the longitude there.
Centreline through_the_middle(std::span<const double> values, const StreamFrame& /*stream_frame*/) {
    // On the sky it falls to a half at this many radii.
    constexpr double half_height = 0.6436;
    const Vec3 middle = values[3] * galactic_direction(values[1], values[2]);
    const Vec3 step = radians(values[3]) * galactic_direction(values[1] + 90, 0);
    const double radius = values[4];
    const double stars =
        std::exp(values[0]) * 2 * std::numbers::pi / 3 * radius * radius * length(step);
    const double half = 2 * radius / length(step);
    return {[=](double along) {
                return Centreline::Section{
                    middle + along * step, 2 * half_height * radius / fwhm_in_sigmas,
                    stars * std::pow(1 + std::pow(2 * along / half, 2), -1.5)};
            },
            {-half, half}};
}

}  // namespace

Kind satellite_kind() {
    Kind kind = formula_kind<Satellite, 4>(
        "satellite", with_place({positive("radius", "kpc", 0.3, {thinnest_sigma, 50})}));
    kind.centreline = through_the_middle;
    kind.limit_drifts = [](std::span<const double> values, std::span<double> drifts) {
        limit_gaussian_drifts(values, drifts, {4, 5}, values[4]);
        // Its core is as sharp as a Gaussian of half its radius.
        std::ranges::for_each(drifts.subspan(1, 3), [](double& drift) { drift /= 2; });
    };
    return kind;
}

}  // namespace mws::survey
