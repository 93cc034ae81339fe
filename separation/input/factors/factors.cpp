#include "separation/input/factors/factors.hpp"

namespace mws::survey {

std::span<const FactorKind> factor_kinds() {
#define MWS_FACTOR(key, name)                                                   \
    [] {                                                                        \
        extern std::remove_pointer_t<decltype(FactorKind::read)> name##_factor; \
        return FactorKind{key, name##_factor};                                  \
    }()
    // clang-format off
    static const FactorKind table[] = {
        MWS_FACTOR("radii", radii),
        MWS_FACTOR("heights", heights),
        MWS_FACTOR("faint_limit", depth_map),
        MWS_FACTOR("completeness", completeness_map),
        MWS_FACTOR("completeness", completeness_table),
    };
    // clang-format on
#undef MWS_FACTOR
    return table;
}

SelectionFactor written_as(ScriptValue setting, SelectionFactor factor) {
    factor.setting = std::make_shared<const ScriptValue>(std::move(setting));
    return factor;
}

ScriptValue map_setting(const Shared<SkyMap>& map, const Frame& frame) {
    ScriptValue table = lua_list();
    set(table, "map", lua(map));
    set(table, "frame", lua(frame));
    return table;
}

void require_magnitudes(const NamedValue& given, const Tracer& tracer) {
    given.check(tracer.distances_only
                    ? Fault("it is in magnitudes, so the tracer needs an absolute_magnitude")
                    : Fault());
}

}  // namespace mws::survey
