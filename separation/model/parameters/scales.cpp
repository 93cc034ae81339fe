#include "separation/model/parameters/scales.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "separation/model/densities/as_seen.hpp"
#include "separation/model/parameters/values.hpp"

namespace mws::survey {
namespace {

bool is_loose(const Value& value) {
    return !value.fixed && !value.prior && (!value.min || value.min != value.max);
}

/// What a value multiplies: a component in some fields, or all components in one.
struct ScaleValue {
    std::string name;
    Value* value;
    /// By field and component, 1 where it multiplies the rate.
    std::vector<bool> pairs;
};

/// Those that are to stay free come first.
std::vector<ScaleValue> loose_scales(Survey& survey) {
    const std::size_t components = survey.components.size();
    std::vector<std::string> tracers(survey.fields.size());
    for (std::size_t field = 0; field < survey.fields.size(); ++field) {
        tracers[field] = tracer_name(survey, field);
    }
    std::vector<ScaleValue> all;
    const auto add = [&](std::string name, Value* value, const auto& multiplies) {
        std::vector<bool> pairs(tracers.size() * components);
        for (std::size_t at = 0; at < pairs.size(); ++at) {
            pairs[at] = multiplies(at / components, at % components) &&
                        ratio_for(survey.components[at % components], tracers[at / components]) > 0;
        }
        all.push_back({std::move(name), value, std::move(pairs)});
    };
    for (std::size_t own = 0; Field & field : survey.fields) {
        if (field.calibration && is_loose(*field.calibration)) {
            add(field.name + ".calibration", &*field.calibration,
                [&](std::size_t at, std::size_t) { return at == own; });
        }
        ++own;
    }
    for (std::size_t own = 0; own < components; ++own) {
        Component& component = survey.components[own];
        // The first field's tracer keeps the density itself.
        for (std::size_t field = 0; field < tracers.size(); ++field) {
            const auto ratio = component.ratios.find(tracers[field]);
            if (ratio != component.ratios.end() && is_loose(ratio->second) &&
                first_of_tracer(survey, field) == field) {
                add(component.name + ".ratio_" + ratio->first, &ratio->second,
                    [&](std::size_t at, std::size_t one) {
                        return one == own && tracers[at] == ratio->first;
                    });
            }
        }
    }
    for (std::size_t own = 0; own < components && !all.empty(); ++own) {
        const Component& component = survey.components[own];
        if (std::ranges::all_of(std::span(component.values).first(density_count(component)),
                                is_loose)) {
            add("", nullptr, [&](std::size_t, std::size_t one) { return one == own; });
        }
    }
    std::ranges::reverse(all);
    return all;
}

}  // namespace

std::vector<std::string> hold_shared_scales(Survey& survey) {
    // In logarithms the rates are linear in these. Cholesky's method on the columns' products finds
    // each one that those before it span.
    std::vector<std::string> held;
    std::vector<std::pair<const ScaleValue*, Vector>> kept;
    const std::vector<ScaleValue> scales = loose_scales(survey);
    for (const ScaleValue& scale : scales) {
        std::vector<std::size_t> own;
        for (std::size_t at = 0; at < scale.pairs.size(); ++at) {
            if (scale.pairs[at]) {
                own.push_back(at);
            }
        }
        Vector row;
        for (const auto& [other, other_row] : kept) {
            const auto shared = static_cast<double>(std::ranges::count_if(
                own, [&, one = other](std::size_t at) { return one->pairs[at]; }));
            row.push_back(
                (shared - std::inner_product(row.begin(), row.end(), other_row.begin(), 0.0)) /
                other_row.back());
        }
        const double rest = static_cast<double>(own.size()) -
                            std::inner_product(row.begin(), row.end(), row.begin(), 0.0);
        if (rest > 1e-6) {
            row.push_back(std::sqrt(rest));
            kept.emplace_back(&scale, std::move(row));
        } else if (scale.value != nullptr) {
            scale.value->fixed = true;
            held.push_back(scale.name);
        }
    }
    return held;
}

}  // namespace mws::survey
