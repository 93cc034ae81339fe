// A faint limit that varies over the sky. Nothing is seen where the map has no value.
#include "separation/input/factors/factors.hpp"
#include "separation/model/sky/shapes.hpp"

namespace mws::survey {

std::optional<SelectionFactor> depth_map_factor(const NamedValue& given, const Tracer& tracer,
                                                const NamedFiles& files) {
    if (!given.has("map")) {
        return {};
    }
    given.allow_only({"map", "frame", "nside", "nested"});
    require_magnitudes(given, tracer);
    const auto [limits, frame] = files.map(given, {0, 50});
    SelectionFactor factor = pointwise_factor(
        [map = limits, axes = frame.axes()](const SelectionPoints& points, Vec3 direction) {
            return [&points, limit = map->at(in_axes(axes, direction))](std::size_t point) {
                return limit > 0 ? fading(points.magnitudes[point], limit, points.faint_width) : 0;
            };
        });
    factor.fades = true;
    return written_as(map_setting(limits, frame), factor);
}

}  // namespace mws::survey
