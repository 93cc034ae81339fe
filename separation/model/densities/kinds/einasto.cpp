#include "separation/model/densities/kinds/halo.hpp"

namespace mws::survey {
namespace {

RadialProfile einasto_profile(std::span<const Symbol> values) {
    const Symbol n = values[1];
    return {[n, middle = log(values[0]), d = 3 * n - 1.0 / 3 + 0.0079 / n](Symbol ln_s) {
                return d - d * exp(ln_s / n - middle / n);
            },
            0.3 * sqrt(n)};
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
