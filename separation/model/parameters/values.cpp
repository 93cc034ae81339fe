#include "separation/model/parameters/values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "common/error.hpp"

namespace mws::survey {
namespace {

using Scale = Quantity::Scale;

/// Far beyond any use, and short of any overflow.
constexpr double largest_value = 1e30;

Warp warp_of(const Quantity& quantity) {
    return quantity.warp.value_or(Warp{0, quantity.scale == Scale::logarithmic ? 1.0 : 0});
}

Interval limit_of(const Quantity& quantity) {
    const double least = quantity.scale == Scale::logarithmic ? 1 / largest_value : -largest_value;
    return quantity.limit.value_or(Interval{least, largest_value});
}

double period_of(const Quantity& quantity) {
    if (quantity.scale != Scale::angle) {
        return 0;
    }
    const double turn = quantity.unit == "rad" ? 2 * std::numbers::pi : 360;
    // An axis has no sense, so half a turn of its polar angle gives the same one.
    return quantity.role == Role::polar ? turn / 2 : turn;
}

/// They hold the start.
Interval usual_bounds(const Quantity& quantity, double start) {
    if (quantity.scale == Scale::angle) {
        return {start - 180, start + 180};
    }
    Interval bounds = quantity.bounds;
    if (quantity.leeway > 0) {
        const Warp warp = warp_of(quantity);
        const bool factor = warp.side != 0;
        bounds = {std::max(bounds.min, factor ? start / quantity.leeway : start - quantity.leeway),
                  std::min(bounds.max, factor ? start * quantity.leeway : start + quantity.leeway)};
    } else if (!std::isfinite(bounds.width())) {
        // Nothing is known of a function's own values but their start, and its sign.
        bounds = start == 0
                     ? Interval{-10, 10}
                     : Interval{std::min(start / 10, start * 10), std::max(start / 10, start * 10)};
    }
    return {std::min(bounds.min, start), std::max(bounds.max, start)};
}

bool turns_freely(const Quantity& quantity, const Value& value) {
    return quantity.scale == Scale::angle && !value.min && !value.max && !value.prior;
}

}  // namespace

Quantity ratio_quantity(const std::string& tracer, double value) {
    Quantity quantity{"ratio_" + tracer, "", 1, {0, largest_value}, Scale::logarithmic, 1e4, 1};
    if (value == 0) {
        quantity = {.name = quantity.name, .bounds = {0, 0}, .limit = {{0, largest_value}}};
    }
    return quantity;
}

const Quantity& absolute_magnitude_quantity() {
    static const Quantity quantity{.name = "absolute_magnitude",
                                   .unit = "mag",
                                   .bounds = {-20, 20},
                                   .leeway = 2,
                                   .stride = 0.2,
                                   .limit = {{-20, 20}}};
    return quantity;
}

bool is_field_value(std::string_view name) {
    return std::ranges::any_of(field_values(),
                               [&](const FieldValue& one) { return one.quantity.name == name; });
}

std::size_t density_count(const Component& component) {
    return component.kind->quantities.front().size(component.stream_frame);
}

std::size_t first_of_tracer(const Survey& survey, std::size_t field) {
    return std::ranges::find(survey.fields, survey.fields.at(field).tracer, &Field::tracer) -
           survey.fields.begin();
}

const std::string& tracer_name(const Survey& survey, std::size_t field) {
    const std::string& own = survey.fields.at(field).tracer.name;
    return own.empty() ? survey.fields[first_of_tracer(survey, field)].name : own;
}

Clumps clumps_of(const Survey& survey, std::size_t field) {
    const auto found = survey.clumps.find(tracer_name(survey, field));
    return found == survey.clumps.end() ? Clumps{} : found->second;
}

Survey without_clumps(Survey survey) {
    for (std::size_t field = 0; field < survey.fields.size(); ++field) {
        survey.clumps[tracer_name(survey, field)] = {.fixed = true};
    }
    return survey;
}

Interval bounds_of(const Quantity& quantity, const Value& value) {
    const Interval usual = usual_bounds(quantity, value.value);
    return {value.min.value_or(usual.min), value.max.value_or(usual.max)};
}

std::string value_name(const Quantity& quantity, std::size_t number) {
    return quantity.name + (number == 0 ? "" : std::to_string(number));
}

Fault value_fault(const Quantity& quantity, std::size_t number, const Value& value) {
    const Interval limit = limit_of(quantity);
    const std::string name = value_name(quantity, number);
    for (const auto& [what, given] : {std::pair{"", std::optional(value.value)},
                                      {"the min of ", value.min},
                                      {"the max of ", value.max}}) {
        if (given && !limit.holds(*given)) {
            return limit.min > 0 && !quantity.limit
                       ? fmt::format("{}{} is {}; it must be positive and finite", what, name,
                                     *given)
                       : fmt::format("{}{} is {}; it must be from {} to {}", what, name, *given,
                                     limit.min, limit.max);
        }
    }
    if (const Interval bounds = bounds_of(quantity, value); !bounds.holds(value.value)) {
        return fmt::format("{} is {}, outside its bounds of {} and {}", name, value.value,
                           bounds.min, bounds.max);
    }
    if (value.prior && !(std::abs(value.prior->mean) < largest_value &&
                         Interval{1 / largest_value, largest_value}.holds(value.prior->sigma))) {
        return fmt::format("the prior of {} needs a finite mean and a positive sigma", name);
    }
    return {};
}

Fault vector_fault(const Survey& survey, std::span<const double> vector) {
    Fault fault;
    for_each_value(survey,
                   [&, at = vector.begin()](const std::string& owner, const Quantity& quantity,
                                            std::size_t number, const Value&) mutable {
                       if (const double value = *at++; !fault && !limit_of(quantity).holds(value)) {
                           fault = owner + "." + value_fault(quantity, number, {value}).value();
                       }
                   });
    return fault;
}

Parameter parameter_row(const Quantity& quantity, std::string name, std::string component) {
    return {.name = std::move(name),
            .component = std::move(component),
            .unit = quantity.unit,
            .limit = limit_of(quantity),
            .period = period_of(quantity),
            .role = quantity.role,
            .warp = warp_of(quantity),
            .stride = quantity.stride};
}

ParameterTable parameter_table(const Survey& survey) {
    ParameterTable table;
    for_each_value(survey, [&](const std::string& owner, const Quantity& quantity,
                               std::size_t number, const Value& value) {
        Parameter& row = table.emplace_back(
            parameter_row(quantity, owner + "." + value_name(quantity, number), owner));
        row.value = value.value;
        row.bound = bounds_of(quantity, value);
        row.free = !value.fixed && row.bound.width() > 0;
        row.wraps = !value.fixed && turns_freely(quantity, value);
        row.prior = value.prior;
        if (!(row.stride > 0)) {
            row.stride = row.bound.min * row.bound.max > 0
                             ? std::min(std::abs(row.value) / 3, row.bound.width() / 7)
                             : row.bound.width() / 20;
        }
    });
    return table;
}

Vector vector_of(const Survey& survey) {
    Vector vector;
    for_each_value(survey,
                   [&](auto&, auto&, auto, const Value& one) { vector.push_back(one.value); });
    return vector;
}

Vector values_of(const Component& component) {
    Vector values(component.values.size());
    std::ranges::transform(component.values, values.begin(), &Value::value);
    return values;
}

Survey with_vector(Survey survey, std::span<const double> vector) {
    if (const std::size_t size = vector_of(survey).size(); size != vector.size()) {
        throw InputError(
            fmt::format("a vector of this survey has {} values, not {}", size, vector.size()));
    }
    auto next = vector.begin();
    for_each_value(survey, [&](auto&, auto&, auto, Value& value) { value.value = *next++; });
    return survey;
}

Survey with_pinned_bounds(Survey survey) {
    for_each_value(survey, [](auto&, const Quantity& quantity, auto, Value& value) {
        if (!turns_freely(quantity, value)) {
            const Interval bounds = bounds_of(quantity, value);
            value.min = bounds.min;
            value.max = bounds.max;
        }
    });
    return survey;
}

Survey without_usual_bounds(Survey survey) {
    for_each_value(survey, [](auto&, const Quantity& quantity, auto, Value& value) {
        if (const Interval usual = usual_bounds(quantity, value.value);
            quantity.scale != Scale::angle) {
            value.min = value.min == usual.min ? std::nullopt : value.min;
            value.max = value.max == usual.max ? std::nullopt : value.max;
        }
    });
    return survey;
}

std::size_t stream_count(const Survey& survey) {
    return std::ranges::count_if(
        survey.components, [](const Component& one) { return one.kind->centreline != nullptr; });
}

Survey with_first_streams(Survey survey, std::size_t count) {
    std::size_t streams = 0;
    std::erase_if(survey.components,
                  [&](const Component& one) { return one.kind->centreline && ++streams > count; });
    return survey;
}

void set_free(Survey& survey, std::string_view name, bool free) {
    bool found = false;
    for (Field& field : survey.fields) {
        // Any field has a calibration, and one of turnoff stars has a faint limit.
        const std::array has{true, field.tracer.turnoff && !fades_by_sky(field), false};
        found |= name == field.name;
        for (std::size_t at = 0; const auto& [quantity, member] : field_values()) {
            if (has.at(at++) &&
                (name == quantity.name || name == field.name + "." + quantity.name)) {
                found = true;
                field.*member = free && !(field.*member) ? Value{*quantity.usual} : field.*member;
            }
        }
    }
    const bool of_fields = is_field_value(name);
    for_each_value(survey, [&](const std::string& owner, const Quantity& quantity,
                               std::size_t number, Value& value) {
        if (name == "all" || name == owner || name == owner + "." + quantity.name ||
            name == owner + "." + value_name(quantity, number) ||
            (of_fields && name == quantity.name)) {
            value.fixed = !free;
            found = true;
        }
    });
    if (!found) {
        row_named(parameter_table(survey), name);
    }
}

Priors::Priors(const Survey& survey) {
    std::size_t row = 0;
    for (const Component& component : survey.components) {
        const Vector& knots = component.stream_frame.knots;
        for_each_own_value(component, [&](const Quantity& quantity, std::size_t number,
                                          const Value&) {
            if (quantity.roughness && number > 1 && number < knots.size()) {
                const double span = knots[number] - knots[number - 2];
                const double share = (knots[number - 1] - knots[number - 2]) / span;
                const double weight = component.stream_frame.smoothness_of(quantity.name) /
                                      (*quantity.roughness * std::pow(span / 40, 1.5));
                terms_.push_back(
                    {{{row - 1, (share - 1) * weight}, {row, weight}, {row + 1, -share * weight}},
                     warp_of(quantity)});
            }
            ++row;
        });
    }
    row = 0;
    for_each_value(survey, [&](auto&, auto&, auto, const Value& value) {
        if (value.prior && !value.fixed) {
            terms_.push_back(
                {{{row, 1 / value.prior->sigma}}, {}, value.prior->mean / value.prior->sigma});
        }
        ++row;
    });
}

double Priors::log_density(std::span<const double> vector, std::span<double> derivatives) const {
    double sum = 0;
    for (const Term& term : terms_) {
        double sigmas = -term.mean;
        for (const auto& [row, weight] : term.weights) {
            sigmas += weight * term.warp.coordinate(vector[row]);
        }
        sum -= sigmas * sigmas / 2;
        for (const auto& [row, weight] : term.weights) {
            if (!derivatives.empty()) {
                derivatives[row] -= sigmas * weight / term.warp.slope(vector[row]);
            }
        }
    }
    return sum;
}

void Priors::add_information(std::span<const double> vector, std::vector<Vector>& rows) const {
    for (const Term& term : terms_) {
        for (const auto& [one, weight] : term.weights) {
            for (const auto& [other, other_weight] : term.weights) {
                rows[one][other] += weight * other_weight /
                                    (term.warp.slope(vector[one]) * term.warp.slope(vector[other]));
            }
        }
    }
}

}  // namespace mws::survey
