#include "separation/model/densities/kinds/halo.hpp"

namespace mws::survey {
namespace {

RadialProfile einasto_profile(std::span<const RadialProfile::Number> values) {
    const auto [radius, n] = std::tuple{values[0], values[1]};
    const auto d = 3 * n - 1.0 / 3 + 0.0079 / n;
    return {.level = d,
            .bends = {{-d, 1 / n, log(radius)}},
            .exponential = true,
            .width = 0.3 * std::sqrt(n.value)};
}

Kind einasto_with(const Kind::Sizes& given) {
    Kind kind = halo_kind(
        "einasto", {positive("radius", "kpc", 20, {1, 200}), positive("n", "", 2, {0.3, 20})},
        einasto_profile, given);
    kind.variant = einasto_with;
    return kind;
}

}  // namespace

Kind einasto_kind() { return einasto_with({}); }

}  // namespace mws::survey
