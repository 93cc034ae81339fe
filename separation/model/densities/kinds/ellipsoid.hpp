// The ellipsoidal radius s, which the halo's profiles share.
#pragma once

#include "separation/model/densities/formula.hpp"

namespace mws::survey {

/// A function from a Point to ln(s / radius).
auto log_ellipsoid_radius(auto radius, auto q, auto p, auto turn) {
    const auto cos = cos_degrees(turn);
    const auto sin = sin_degrees(turn);
    return
        [=, by_p = 1 / square(p), by_q = 1 / square(q), ln_radius = log(radius)](const Point& at) {
            return 0.5 * log(square(at.x * cos + at.y * sin) +
                             by_p * square(at.y * cos - at.x * sin) + by_q * square(at.z) + 1e-40) -
                   ln_radius;
        };
}

inline std::vector<Quantity> with_ellipsoid(std::vector<Quantity> profile) {
    profile.insert(profile.end(), {positive("q", "", 0.7, {0.1, 3}), positive("p", "", 1, {0.1, 3}),
                                   angle("turn", 0)});
    return profile;
}

/// The scale of a halo whose profile changes slope over a width `bend` in ln s.
inline auto ellipsoid_scale(double sun, double bend, double q, double p) {
    // Mild flattening sharpens only a part of the sky, which does not count in full.
    const double ratio = std::min({q, p, 1.0}) / std::max({q, p, 1.0});
    return [=, squeeze = std::min(std::sqrt(ratio), 1.3 * ratio)](const SkyCone& sky_cone) {
        FeatureScale scale = scale_beside_centre(sky_cone, sun, squeeze);
        scale.angle = std::min(scale.angle, (sky_cone.integrated ? 4 : 1) * bend * squeeze);
        scale.depth = std::min(scale.depth, bend);
        return scale;
    };
}

}  // namespace mws::survey
