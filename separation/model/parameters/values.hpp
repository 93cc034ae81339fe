// The one walk over a survey's values, and what the priors make of them.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "separation/model/selection/selection_function.hpp"

namespace mws::survey {

/// A ratio of 0 has no logarithm, so it has a quantity of its own.
Quantity ratio_quantity(const std::string& tracer, double value);
const Quantity& absolute_magnitude_quantity();
bool is_field_value(std::string_view name);
/// How many values of ln_density its values begin with.
std::size_t density_count(const Component& component);

/// Calls `visit(quantity, number, value)`. The number is from 1, or 0 if the value is alone.
template <class AnyComponent, class Visit>
void for_each_own_value(AnyComponent& component, Visit visit) {
    auto value = component.values.begin();
    for (const Quantity& quantity : component.kind->quantities) {
        const std::size_t size = quantity.size(component.stream_frame);
        for (std::size_t number = 1; number <= size; ++number) {
            visit(quantity, size == 1 ? 0 : number, *value++);
        }
    }
    for (auto& [tracer, ratio] : component.ratios) {
        visit(ratio_quantity(tracer, ratio.value), std::size_t{0}, ratio);
    }
}

/// The same in a vector's order, with the name of the component, field or tracer first.
template <class AnySurvey, class Visit>
void for_each_value(AnySurvey& survey, Visit visit) {
    for (auto& component : survey.components) {
        for_each_own_value(component,
                           [&](const Quantity& quantity, std::size_t number, auto& value) {
                               visit(component.name, quantity, number, value);
                           });
    }
    for (std::size_t at = 0; at < survey.fields.size(); ++at) {
        auto& field = survey.fields[at];
        for (const auto& [quantity, member] : field_values()) {
            if (field.*member) {
                visit(field.name, quantity, std::size_t{0}, *(field.*member));
            }
        }
        if (!field.tracer.fitted_magnitude || first_of_tracer(survey, at) != at) {
            continue;
        }
        const Tracer before = field.tracer;
        visit(tracer_name(survey, at), absolute_magnitude_quantity(), std::size_t{0},
              *field.tracer.fitted_magnitude);
        if constexpr (!std::is_const_v<AnySurvey>) {
            for (Field& other : std::span(survey.fields).subspan(at + 1)) {
                if (other.tracer == before) {
                    other.tracer = field.tracer;
                }
            }
        }
    }
}

/// A table's row with all that the schema says. The caller adds the value and its bounds.
Parameter parameter_row(const Quantity& quantity, std::string name, std::string component);

/// Its own, or else the default ones.
Interval bounds_of(const Quantity& quantity, const Value& value);
std::string value_name(const Quantity& quantity, std::size_t number);
Fault value_fault(const Quantity& quantity, std::size_t number, const Value& value);
/// Why a vector cannot be scored. Bounds do not count.
Fault vector_fault(const Survey& survey, std::span<const double> vector);

/// The values' own priors, and the splines'. Each is a Gaussian in a sum of warped values.
class Priors {
public:
    explicit Priors(const Survey& survey);

    /// Their logarithm, which is 0 at its peak. Adds its derivatives, unless those are empty.
    double log_density(std::span<const double> vector, std::span<double> derivatives = {}) const;
    void add_information(std::span<const double> vector, std::vector<Vector>& rows) const;

private:
    struct Term {
        std::vector<std::pair<std::size_t, double>> weights;
        Warp warp;
        double mean = 0;
    };

    std::vector<Term> terms_;
};

}  // namespace mws::survey
