#include "separation/search/symmetry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>
#include <utility>

namespace mws {
namespace {

using std::numbers::pi;

/// From 0 up to `period`.
double wrapped(double angle, double period) { return angle - period * std::floor(angle / period); }

/// The value itself, or else one that differs by whole periods, within the row's bounds.
std::optional<double> turned_into(const Parameter& row, double value) {
    if (value < row.bound.min || value > row.bound.max) {
        value = row.bound.min + wrapped(value - row.bound.min, row.period);
    }
    return value <= row.bound.max ? std::optional(value) : std::nullopt;
}

/// Calls `visit(polar, azimuth)` with the rows of each axis.
template <class Visit>
void for_each_axis(const ParameterTable& table, Visit visit) {
    for (const ComponentRows& component : components_of(table)) {
        if (const auto polar = component.find(Role::polar)) {
            visit(*polar, component.find(Role::azimuth).value());
        }
    }
}

bool searched_alike(const Parameter& one, const Parameter& other) {
    return one.role == other.role && one.bound == other.bound && one.wraps == other.wraps;
}

}  // namespace

Vector within_bounds(Vector vector, const ParameterTable& table, const Warn& warn) {
    vector = with_canonical_axes(std::move(vector), table);
    for_each_axis(table, [&](std::size_t polar, std::size_t azimuth) {
        for (const auto& [sign, turn] : {std::pair{1.0, 0.0}, {-1.0, pi}}) {
            const auto theta = turned_into(table[polar], sign * vector[polar]);
            const auto phi = turned_into(table[azimuth], vector[azimuth] + turn);
            if (theta && phi) {
                vector[polar] = *theta;
                vector[azimuth] = *phi;
                return;
            }
        }
    });
    for (std::size_t index = 0; index < table.size(); ++index) {
        const Parameter& row = table[index];
        double& value = vector[index];
        if (row.role == Role::width && row.free) {
            value = std::abs(value);
        } else if (row.period > 0 && row.role != Role::polar && row.role != Role::azimuth) {
            value = turned_into(row, value).value_or(value);
        }
        const double inside = std::clamp(value, row.bound.min, row.bound.max);
        if (inside != value) {
            warn(fmt::format("{} starts at {:.6g}, not {:.6g}: its bounds are {:.6g} and {:.6g}",
                             row.name, inside, value, row.bound.min, row.bound.max));
        }
        value = inside;
    }
    return vector;
}

Vector with_canonical_axes(Vector vector, const ParameterTable& table) {
    for_each_axis(table, [&](std::size_t polar, std::size_t azimuth) {
        if (table[polar].wraps) {
            double& theta = vector[polar];
            double& phi = vector[azimuth];
            // (theta + pi, phi) and (-theta, phi + pi) are the same line as (theta, phi).
            const bool mirrored = wrapped(phi, 2 * pi) >= pi;
            theta = wrapped(mirrored ? -theta : theta, pi);
            phi = wrapped(phi, 2 * pi) - (mirrored ? pi : 0);
        }
    });
    return vector;
}

Vector canonical(Vector vector, const ParameterTable& table) {
    vector = with_canonical_axes(std::move(vector), table);
    for (std::size_t index = 0; index < table.size(); ++index) {
        const Parameter& row = table[index];
        if (row.wraps && row.role == Role::plain &&
            (vector[index] < -row.period / 2 || vector[index] >= row.period)) {
            vector[index] = wrapped(vector[index], row.period);
        }
    }
    const std::vector<ComponentRows> components = components_of(table);
    for (auto a = components.begin(); a != components.end(); ++a) {
        const auto place = a->find(Role::place);
        for (auto b = a + 1; place && b != components.end(); ++b) {
            if (std::ranges::equal(a->of(table), b->of(table), searched_alike) &&
                vector[b->find(Role::place).value()] < vector[*place]) {
                std::ranges::swap_ranges(a->of(vector), b->of(vector));
            }
        }
    }
    return vector;
}

}  // namespace mws
