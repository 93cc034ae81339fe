// A completeness that varies over the sky, and not with the magnitude.
#include "separation/input/factors/factors.hpp"
#include "separation/model/sky/shapes.hpp"

namespace mws::survey {

std::optional<SelectionFactor> completeness_map_factor(const NamedValue& given,
                                                       const Tracer& /*tracer*/,
                                                       const NamedFiles& files) {
    if (!given.has("map")) {
        return {};
    }
    given.allow_only({"map", "frame", "nside", "nested"});
    const auto [shares, frame] = files.map(given, {0, 1});
    return written_as(
        map_setting(shares, frame), pointwise_factor([map = shares, axes = frame.axes()](
                                                         const SelectionPoints&, Vec3 direction) {
            return [share = map->at(in_axes(axes, direction))](std::size_t) { return share; };
        }));
}

}  // namespace mws::survey
