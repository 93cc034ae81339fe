#include <fmt/format.h>

#include "common/error.hpp"
#include "separation/model/densities/kinds/halo.hpp"

namespace mws::survey {
namespace {

/// The values are the slopes, and then the breaks between them. The profile is 1 at 20 kpc.
RadialProfile broken_slopes(std::span<const Symbol> values) {
    constexpr double sharpness = 20;
    const std::size_t breaks = values.size() / 2;
    const auto unscaled = [=](Symbol ln_s) {
        Symbol sum = ln_s * -values[0];
        for (std::size_t at = 0; at < breaks; ++at) {
            sum = sum + (values[at] - values[at + 1]) / sharpness *
                            softplus(ln_s * sharpness - log(values[breaks + 1 + at]) * sharpness);
        }
        return sum;
    };
    return {[=](Symbol ln_s) { return unscaled(ln_s) + -unscaled(std::log(20.0)); },
            breaks == 0 ? 0.8 : 1.6 / sharpness, values[0], values[breaks],
            breaks == 0 ? std::nullopt : std::optional(values[breaks + 1])};
}

Kind power_law_with(const Kind::Sizes& given) {
    Quantity slopes{"slope", "", 3.5, {-2, 12}};
    Quantity breaks = positive("breaks", "kpc", {}, {1, 500});
    slopes.count = given.contains("slope") ? given.at("slope") : 1;
    breaks.count = given.contains("breaks") ? given.at("breaks") : 0;
    if (slopes.count != breaks.count + 1 || breaks.count > limits::breaks) {
        throw InputError(fmt::format(
            "`slope` has {} values and `breaks` {}; each break lies between two slopes, and there "
            "may be {}",
            slopes.count, breaks.count, limits::breaks));
    }
    Kind kind = halo_kind("power_law",
                          breaks.count == 0 ? std::vector{slopes} : std::vector{slopes, breaks},
                          broken_slopes, given, true);
    kind.options.emplace_back("breaks");
    kind.variant = power_law_with;
    return kind;
}

}  // namespace

Kind power_law_kind() { return power_law_with({}); }

}  // namespace mws::survey
