#include <cmath>

#include "separation/likelihood/plan/plan.hpp"
#include "separation/model/parameters/values.hpp"

namespace mws::survey {

Neighbourhood::Neighbourhood(const Survey& model) : values_(vector_of(model)) {
    // An absolute magnitude moves every component in ln r, so it may drift no further than they.
    double least_shift = 0.1;
    for (const Component& component : model.components) {
        const std::size_t first = drifts_.size();
        for_each_own_value(component,
                           [&](const Quantity& quantity, std::size_t, const Value& value) {
                               // Nothing is known of a function's own values but their size.
                               drifts_.push_back(quantity.stride == 0 ? 0.1 * std::abs(value.value)
                                                 : quantity.scale == Quantity::Scale::logarithmic
                                                     ? quantity.stride / 2 * value.value
                                                     : quantity.stride / 2);
                           });
        if (component.kind->limit_drifts) {
            component.kind->limit_drifts(
                std::span(values_).subspan(first, component.values.size()),
                std::span(drifts_).subspan(first, component.values.size()));
        }
        for_each_own_value(component, [&, at = first](const Quantity& quantity, std::size_t,
                                                      const Value&) mutable {
            if (quantity.name == "distance") {
                least_shift = std::min(least_shift, std::abs(drifts_[at] / values_[at]));
            }
            ++at;
        });
    }
    for_each_value(model,
                   [&, at = std::size_t{0}](auto&, const Quantity& quantity, auto, auto&) mutable {
                       if (at++ == drifts_.size()) {
                           drifts_.push_back(&quantity == &absolute_magnitude_quantity()
                                                 ? magnitudes_per_e_fold * least_shift
                                                 : std::numeric_limits<double>::infinity());
                       }
                   });
}

bool Neighbourhood::holds(const Survey& model) const {
    const Vector values = vector_of(model);
    for (std::size_t at = 0; at < values.size(); ++at) {
        if (!(std::abs(values[at] - values_.at(at)) <= drifts_[at])) {
            return false;
        }
    }
    return true;
}

}  // namespace mws::survey
