#include "tests/survey/added_kinds.hpp"

#include "separation/model/densities/formula.hpp"

namespace mws::survey {
namespace {

// The example of docs/surveys.md.
struct Plummer {
    static auto log_shape(double /*sun*/, auto radius) {
        return [by_radius = 1 / square(radius)](const Point& at) {
            return -2.5 * log(1 + by_radius * (square(at.x) + square(at.y) + square(at.z)));
        };
    }
    static auto feature_scale(double /*sun*/, double /*ln_density*/, double /*radius*/) {
        return
            [](const SkyCone& sky_cone) { return FeatureScale{radians(20), 0.4, sky_cone.reach}; };
    }
};

Kind plummer_kind() {
    return formula_kind<Plummer, 1>("plummer", {positive("radius", "kpc", 10, {1, 200})});
}

}  // namespace

Kinds with_added_kinds() {
    Kinds kinds = known_kinds();
    kinds.push_back(std::make_shared<const Kind>(plummer_kind()));
    const auto shell = [](auto values, std::span<const Vec3> points, std::span<double> out) {
        std::ranges::transform(points, out.begin(), [&](Vec3 at) {
            return std::exp(-std::pow(length(at) - values[0], 2) / 32);
        });
    };
    kinds.push_back(function_kind("shell", {"radius"}, shell, 0.15));
    return kinds;
}

}  // namespace mws::survey
