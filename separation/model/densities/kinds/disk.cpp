#include "separation/model/densities/formula.hpp"

namespace mws::survey {
namespace {

struct Disk {
    static auto log_shape(double sun, auto length, auto height) {
        return [sun, radial = 1 / length, vertical = 1 / height](const Point& at) {
            return (sun - sqrt(square(at.x) + square(at.y))) * radial - abs(at.z) * vertical;
        };
    }

    static auto feature_scale(double /*sun*/, double /*ln_density*/, double /*length*/,
                              double /*height*/) {
        return [](const SkyCone& sky_cone) {
            FeatureScale feature_scale = scale_beside_cusp(
                sky_cone, std::asin(std::min(1.0, std::abs(sky_cone.cone.middle.z))));
            // In ln r, an exponential decline is about as sharp as a Gaussian of this width.
            feature_scale.depth = std::clamp(feature_scale.depth, 0.15, 0.3);
            return feature_scale;
        };
    }
};

}  // namespace

Kind disk_kind() {
    return formula_kind<Disk, 2>("disk", {positive("length", "kpc", 3.5, {0.5, 20}),
                                          positive("height", "kpc", 0.9, {0.05, 5})});
}

}  // namespace mws::survey
