// The one walk over a survey's values, and what the priors make of them.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "separation/model/survey/kind.hpp"

namespace mws::survey {

const Quantity& calibration_quantity();
const Quantity& faint_limit_quantity();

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
}

/// The same in a vector's order, with the component's or the field's name first.
template <class AnySurvey, class Visit>
void for_each_value(AnySurvey& survey, Visit visit) {
    for (auto& component : survey.components) {
        for_each_own_value(component,
                           [&](const Quantity& quantity, std::size_t number, auto& value) {
                               visit(component.name, quantity, number, value);
                           });
    }
    for (auto& field : survey.fields) {
        if (field.calibration) {
            visit(field.name, calibration_quantity(), std::size_t{0}, *field.calibration);
        }
        if (field.faint_limit) {
            visit(field.name, faint_limit_quantity(), std::size_t{0}, *field.faint_limit);
        }
    }
}

/// A table's row with all that the schema says. The caller adds the value and its bounds.
Parameter parameter_row(const Quantity& quantity, std::string name, std::string component);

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
