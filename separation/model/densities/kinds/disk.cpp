#include <numbers>

#include "separation/model/densities/formula.hpp"

namespace mws::survey {
namespace {

/// Where a cone comes nearest to the Galaxy's axis. All three are in kpc.
struct Approach {
    double gap;
    double r;
    double z;
};

/// `latitude` is that of the cone's middle, without its sign.
Approach approach_to_axis(const SkyCone& sky_cone, double sun, double latitude) {
    const auto& [middle, radius] = sky_cone.cone;
    const double lowest = std::max(0.0, latitude - radius);
    const double highest = std::min(std::numbers::pi / 2, latitude + radius);
    const double half_width = highest < std::numbers::pi / 2
                                  ? std::asin(std::sin(radius) / std::cos(latitude))
                                  : std::numbers::pi;
    const double toward =
        std::cos(std::max(0.0, std::abs(std::atan2(middle.y, middle.x)) - half_width));
    // This is the distance from the Sun, as projected on the plane.
    const double level = std::clamp(sun * toward, sky_cone.reach.min * std::cos(highest),
                                    sky_cone.reach.max * std::cos(lowest));
    return {std::sqrt(std::max(0.0, level * (level - 2 * sun * toward) + sun * sun)),
            std::max(level / std::cos(lowest), sky_cone.reach.min), level * std::tan(lowest)};
}

struct Disk {
    static auto log_shape(double sun, auto length, auto height) {
        return [sun, radial = 1 / length, vertical = 1 / height](const Point& at) {
            return (sun - sqrt(square(at.x) + square(at.y))) * radial - abs(at.z) * vertical;
        };
    }

    static auto feature_scale(double sun, double /*ln_density*/, double length, double height) {
        return [=](const SkyCone& sky_cone) {
            const double latitude = std::asin(std::min(1.0, std::abs(sky_cone.cone.middle.z)));
            const double width = singularity_as_gaussian * (latitude - sky_cone.cone.radius);
            // Beside the plane, the density at a distance r falls over the angle height / r.
            const double thickness = 2 * height / std::min(sky_cone.reach.max, sun + 8 * length);
            // The density comes to a point on the axis. That hardly shows under a hundredth of a
            // length, or far above the plane.
            const auto [gap, r, z] = approach_to_axis(sky_cone, sun, latitude);
            const double by_axis =
                std::max(std::min(singularity_as_gaussian * gap, std::sqrt(gap * length)),
                         0.01 * length * std::exp(std::min(z / (2 * height), 10.0))) /
                r;
            // In ln r, an exponential decline is about as sharp as a Gaussian of this width.
            const double depth = std::clamp(width, 0.15, 0.3);
            // The integral along a line is smoother than the density.
            const double across = std::max(by_axis, sky_cone.integrated ? 0.05 * length / r : 0);
            return FeatureScale{.angle = std::min(std::max(width, thickness), across),
                                .depth = std::min(depth, by_axis),
                                .distances = sky_cone.reach,
                                .uneven = by_axis < depth,
                                .kink_on_plane = meets_plane(sky_cone.cone)};
        };
    }
};

}  // namespace

Kind disk_kind() {
    return formula_kind<Disk, 2>("disk", {positive("length", "kpc", 3.5, {0.5, 20}),
                                          positive("height", "kpc", 0.9, {0.05, 5})});
}

}  // namespace mws::survey
