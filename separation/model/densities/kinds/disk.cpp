#include "separation/model/densities/formula.hpp"

namespace mws::survey {
namespace {

struct Disk {
    static auto log_shape(double sun, auto length, auto height) {
        return [sun, radial = 1 / length, vertical = 1 / height](const Point& at) {
            return (sun - sqrt(square(at.x) + square(at.y))) * radial - abs(at.z) * vertical;
        };
    }

    static auto feature_scale(double /*sun*/, double /*ln_density*/, double length, double height) {
        // From the Sun the disk is about height / (3 length) thick, and has a kink in its middle.
        return [finest = height / (30 * length)](const SkyCone& sky_cone) {
            const double latitude = std::asin(std::min(1.0, std::abs(sky_cone.cone.middle.z)));
            const double width = singularity_as_gaussian * (latitude - sky_cone.cone.radius);
            // In ln r, an exponential decline is about as sharp as a Gaussian of this width.
            return FeatureScale{std::max(width, finest), std::clamp(width, 0.15, 0.3),
                                sky_cone.reach};
        };
    }
};

}  // namespace

Kind disk_kind() {
    return formula_kind<Disk, 2>("disk", {positive("length", "kpc", 3.5, {0.5, 20}),
                                          positive("height", "kpc", 0.9, {0.05, 5})});
}

}  // namespace mws::survey
