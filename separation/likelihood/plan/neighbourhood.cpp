#include <cmath>

#include "separation/likelihood/plan/plan.hpp"
#include "separation/model/parameters/values.hpp"

namespace mws::survey {

Neighbourhood::Neighbourhood(const Survey& model) {
    for (const Component& component : model.components) {
        const std::size_t first = values_.size();
        for_each_own_value(component,
                           [&](const Quantity& quantity, std::size_t, const Value& value) {
                               values_.push_back(value.value);
                               // Nothing is known of a function's own values but their size.
                               drifts_.push_back(quantity.stride == 0 ? 0.1 * std::abs(value.value)
                                                 : quantity.scale == Quantity::Scale::logarithmic
                                                     ? quantity.stride / 2 * value.value
                                                     : quantity.stride / 2);
                           });
        if (component.kind->limit_drifts) {
            component.kind->limit_drifts(std::span(values_).subspan(first),
                                         std::span(drifts_).subspan(first));
        }
    }
}

bool Neighbourhood::holds(const Survey& model) const {
    std::size_t at = 0;
    for (const Component& component : model.components) {
        for (const Value& value : component.values) {
            if (!(std::abs(value.value - values_.at(at)) <= drifts_[at])) {
                return false;
            }
            ++at;
        }
    }
    return true;
}

}  // namespace mws::survey
