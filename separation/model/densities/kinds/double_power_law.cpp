#include "separation/model/densities/kinds/halo.hpp"

namespace mws::survey {
namespace {

RadialProfile two_slopes(std::span<const RadialProfile::Number> values) {
    const auto [radius, inner, outer, sharpness] =
        std::tuple{values[0], values[1], values[2], values[3]};
    const double curvature = sharpness.value * std::abs(outer.value - inner.value) / 4;
    return {.level = inner * log(radius),
            .slope = -inner,
            .bends = {{(inner - outer) / sharpness, sharpness, log(radius)}},
            .width = std::min(1.6 / sharpness.value, 1 / std::sqrt(curvature))};
}

Kind double_power_law_with(const Kind::Sizes& given) {
    Kind kind = halo_kind("double_power_law",
                          {positive("radius", "kpc", 20, {1, 200}),
                           {"inner", "", 2, {-2, 6}},
                           {"outer", "", 4, {0, 12}},
                           positive("sharpness", "", 1, {0.2, 20})},
                          two_slopes, given);
    kind.variant = double_power_law_with;
    return kind;
}

}  // namespace

Kind double_power_law_kind() { return double_power_law_with({}); }

}  // namespace mws::survey
