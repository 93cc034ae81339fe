#include <fmt/format.h>

#include "common/error.hpp"
#include "separation/model/densities/kinds/halo.hpp"

namespace mws::survey {
namespace {

/// The values are the slopes, and then the breaks between them. The profile is 1 at 20 kpc.
RadialProfile broken_slopes(std::span<const RadialProfile::Number> values) {
    constexpr RadialProfile::Number sharpness{20};
    const double pivot = std::log(20.0);
    const std::size_t breaks = values.size() / 2;
    RadialProfile profile{.level = pivot * values[0],
                          .slope = -values[0],
                          .width = breaks == 0 ? 0.8 : 1.6 / sharpness.value};
    for (std::size_t at = 0; at < breaks; ++at) {
        const auto height = (values[at] - values[at + 1]) / sharpness;
        const auto middle = log(values[breaks + 1 + at]);
        profile.bends.push_back({height, sharpness, middle});
        profile.level = profile.level - height * log(1 + exp(sharpness * (pivot - middle)));
    }
    return profile;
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
