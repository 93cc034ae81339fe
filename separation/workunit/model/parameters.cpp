#include "separation/model/parameters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>
#include <type_traits>

#include "common/error.hpp"
#include "separation/model/parameters/values.hpp"
#include "separation/workunit/model/densities.hpp"
#include "separation/workunit/model/schema.hpp"
#include "separation/workunit/model/stripe_area.hpp"

namespace mws {
namespace {

/// Keeps the scales of a stream with next to no stars finite.
constexpr double fewest_stars = 10;

template <class Kind>
std::span<const Kind> all_of_kind(const Model& model) {
    if constexpr (std::is_same_v<Kind, Stream>) {
        return model.streams;
    } else {
        return {&model.background, 1};
    }
}

template <class Kind>
Interval default_bounds(const ValueSlot<Kind>& field, double period, const Model& model) {
    const Area& area = model.areas.front();
    Interval bound = field.bounds;
    if (field.name == "mu") {
        bound = {area.mu.min, area.mu.max};
    } else if (field.name == "r") {
        bound = {distance_at(area.magnitude.min), distance_at(area.magnitude.max)};
    }
    if (field.role == Role::polar || field.role == Role::azimuth) {
        return bound;
    }
    const double middle = (bound.min + bound.max) / 2;
    for (const Kind& component : all_of_kind<Kind>(model)) {
        double value = component.*field.member;
        value = field.role == Role::width ? std::abs(value) : value;
        if (period > 0 && (value < bound.min || value > bound.max)) {
            // A value that is written a turn away is no reason to search the turn between.
            value -= period * std::round((value - middle) / period);
        }
        bound = {std::min(bound.min, value), std::max(bound.max, value)};
    }
    return bound;
}

template <class Kind>
double scale_of(const ValueSlot<Kind>& field, const Model& model, std::size_t number,
                double stars) {
    const std::vector<double> weights = component_weights(model);
    const double own =
        stars / std::accumulate(weights.begin(), weights.end(), 0.0) * weights[number];
    return field.error_scale(all_of_kind<Kind>(model)[number == 0 ? 0 : number - 1],
                             1 / std::sqrt(std::max(fewest_stars, own)));
}

/// Names do not depend on the area, so a model that has none yet can be asked for them.
Model with_an_area(Model model) {
    model.areas.resize(1);
    return model;
}

void check_length(const SearchSpace& space, const Model& model) {
    if (!space.empty() && space.size() != vector_size(model)) {
        throw InputError(fmt::format("there are search ranges for {} values, but a vector has {}",
                                     space.size(), vector_size(model)));
    }
}

}  // namespace

ParameterTable parameter_table(const Model& model, const SearchSpace& space,
                               std::size_t star_count) {
    check_length(space, model);
    if (model.areas.empty()) {
        throw InputError("there is no area");
    }
    const auto kept = std::make_shared<const Model>(model);
    const std::vector<std::string> names = parameter_names(model);
    ParameterTable table;
    for_each_field(model, [&](const auto& field, const auto& component, std::size_t number) {
        const SearchRange range = space.empty() ? SearchRange{} : space[table.size()];
        Parameter& row = table.emplace_back(
            survey::parameter_row(field, names[table.size()], component_name(number)));
        const bool is_angle = field.role == Role::polar || field.role == Role::azimuth;
        const Interval usual = is_angle && !range.min && !range.max
                                   ? any_angle
                                   : default_bounds(field, row.period, model);
        row.value = component.*field.member;
        row.bound = {range.min.value_or(usual.min), range.max.value_or(usual.max)};
        row.free = range.free;
        row.scale = [&field, kept, number, star_count](const Vector& vector) {
            return scale_of(field, with_vector(*kept, vector), number,
                            static_cast<double>(star_count));
        };
        row.jumps = model.newbg && number == 0;
    });
    return table;
}

Model with_streams(Model model, std::size_t count) {
    const Area& area = model.areas.at(0);
    const kernels::StripeFrame frame = stripe_frame(model.wedge);
    const auto [phi, rise] = galactic_angles(frame.pole);
    const double r = distance_at(std::lerp(area.magnitude.min, area.magnitude.max, 0.7));
    constexpr std::size_t most_misses = 100;
    std::size_t misses = 0;
    while (model.streams.size() < count) {
        // Steps of the golden ratio spread any number evenly.
        const double share = std::fmod(
            0.5 + std::numbers::phi * static_cast<double>(model.streams.size() + misses), 1);
        const double mu = std::lerp(area.mu.min, area.mu.max, share);
        if (misses < most_misses && !StripeArea(model).covers(stripe_direction(frame, mu, 0), r)) {
            ++misses;
        } else {
            model.streams.push_back({-3, mu, r, radians(90 - rise), radians(phi), 0.1 * r});
        }
    }
    model.streams.resize(count);
    return model;
}

std::string component_name(std::size_t component) {
    return component == 0 ? "background" : fmt::format("stream{}", component);
}

std::string_view unit_of(std::string_view name) {
    name.remove_prefix(name.find('.') + 1);
    std::string_view unit;
    for (const Generation generation : {Generation::disk, Generation::classic}) {
        const Model model{.generation = generation, .streams = {Stream{}}};
        for_each_field(model, [&](const auto& field, const auto&, std::size_t) {
            unit = field.name == name ? std::string_view(field.unit) : unit;
        });
    }
    return unit;
}

std::size_t parameter_index(const Model& model, std::string_view name) {
    return row_named(parameter_table(with_an_area(model)), name);
}

void set_free(SearchSpace& space, const Model& model, std::string_view name, bool free) {
    const ParameterTable table = parameter_table(with_an_area(model), space);
    space.resize(table.size());
    bool is_group = false;
    for (std::size_t row = 0; row < table.size(); ++row) {
        if (name == "all" || name == table[row].component) {
            space[row].free = free;
            is_group = true;
        }
    }
    if (!is_group) {
        space[row_named(table, name)].free = free;
    }
}

}  // namespace mws
