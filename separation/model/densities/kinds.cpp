// The table of kinds. Each is a file in kinds/.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "common/error.hpp"
#include "separation/model/survey/kind.hpp"

namespace mws::survey {

const Kinds& known_kinds() {
#define MWS_KIND(name)                                      \
    [] {                                                    \
        extern Kind name##_kind();                          \
        return std::make_shared<const Kind>(name##_kind()); \
    }()
    // clang-format off
    static const Kinds table = {
        MWS_KIND(double_power_law),
        MWS_KIND(einasto),
        MWS_KIND(power_law),
        MWS_KIND(disk),
        MWS_KIND(cloud),
        MWS_KIND(satellite),
        MWS_KIND(tube),
        MWS_KIND(track),
        MWS_KIND(contaminant),
    };
    // clang-format on
#undef MWS_KIND
    return table;
}

std::shared_ptr<const Kind> kind_named(std::string_view name, const Kinds& kinds) {
    std::vector<std::string> names;
    for (const auto& kind : kinds) {
        if (kind->name == name) {
            return kind;
        }
        names.push_back(kind->name);
    }
    throw InputError(fmt::format("the kinds are {}", fmt::join(names, ", ")));
}

Vec3 Centreline::tangent(double along) const {
    constexpr double step = 0.01;
    const Interval near{std::max(along - step, span.min), std::min(along + step, span.max)};
    return (1 / near.width()) * (at(near.max).place - at(near.min).place);
}

bool Kind::has_splines() const {
    return std::ranges::any_of(quantities,
                               [](const Quantity& one) { return one.roughness.has_value(); });
}

}  // namespace mws::survey
