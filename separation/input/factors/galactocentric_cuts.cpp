// Cuts in the apparent place's distance from the Galaxy's centre, and from its plane.
#include <cmath>

#include "separation/input/factors/factors.hpp"

namespace mws::survey {
namespace {

/// `squared(place)` is the square of a distance, which changes no faster than the place does.
SelectionFactor cut_in(const NamedValue& given, auto squared) {
    Interval range = pair_from(given, "min", "max");
    if (!(range.min >= 0 && range.max > range.min)) {
        given.check("it needs a min and a max in kpc, which rise and are not negative");
    }
    // A file cannot be written with an infinite number.
    range.max = std::min(range.max, 1e30);
    SelectionFactor factor = pointwise_factor([=](const SelectionPoints& points, Vec3 direction) {
        return [=, distances = points.distances, sun = points.sun.place()](std::size_t point) {
            const double own = squared(sun + distances[point] * direction);
            return own >= range.min * range.min && own <= range.max * range.max ? 1.0 : 0.0;
        };
    });
    factor.excludes = [=](const Cone& cone, Interval distances, Sun sun) {
        const double middle = std::sqrt(squared(sun.place() + distances.middle() * cone.middle));
        const double reach = distances.width() / 2 + distances.max * cone.radius;
        return middle + reach < range.min || middle - reach > range.max;
    };
    return written_as(lua_list(range.min, range.max), factor);
}

}  // namespace

std::optional<SelectionFactor> radii_factor(const NamedValue& given, const Tracer& /*tracer*/,
                                            const NamedFiles& /*files*/) {
    return cut_in(given, [](Vec3 place) { return dot(place, place); });
}

std::optional<SelectionFactor> heights_factor(const NamedValue& given, const Tracer& /*tracer*/,
                                              const NamedFiles& /*files*/) {
    return cut_in(given, [](Vec3 place) { return place.z * place.z; });
}

}  // namespace mws::survey
