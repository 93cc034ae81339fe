#include "separation/model/densities/formula.hpp"

namespace mws::survey {
namespace {

struct Disk {
    static auto log_shape(double sun, auto length, auto height) {
        return [sun, radial = 1 / length, vertical = 1 / height](const Point& at) {
            return (sun - sqrt(square(at.x) + square(at.y))) * radial - abs(at.z) * vertical;
        };
    }

    static auto grain(double /*sun*/, double /*ln_density*/, double /*length*/, double /*height*/) {
        return [](const Prospect& prospect) {
            Grain grain = grain_beside_cusp(
                prospect, std::asin(std::min(1.0, std::abs(prospect.cone.middle.z))));
            // An exponential fall, seen in ln r.
            grain.depth = std::clamp(grain.depth, 0.15, 0.3);
            return grain;
        };
    }
};

}  // namespace

Kind disk_kind() {
    return formula_kind<Disk, 2>("disk", {positive("length", "kpc", 3.5, {0.5, 20}),
                                          positive("height", "kpc", 0.9, {0.05, 5})});
}

}  // namespace mws::survey
