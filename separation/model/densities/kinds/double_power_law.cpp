#include "separation/model/densities/kinds/halo.hpp"

namespace mws::survey {
namespace {

RadialProfile two_slopes(std::span<const Symbol> values) {
    const Symbol inner = values[1];
    const Symbol outer = values[2];
    const Symbol sharpness = values[3];
    return {[=, middle = log(values[0])](Symbol ln_s) {
                return ln_s * -inner + inner * middle +
                       (inner - outer) / sharpness *
                           softplus(ln_s * sharpness - middle * sharpness);
            },
            min(1.6 / sharpness, 1 / sqrt(sharpness * abs(outer - inner) / 4)), inner, outer,
            values[0]};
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
