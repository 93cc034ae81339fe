#include "separation/fit/bounds.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "common/error.hpp"
#include "separation/model/coordinates.hpp"

namespace mws {
namespace {

/// Production files write pi so. The sliver of axes that this leaves out is no intended limit.
constexpr double half_turn_in_files = 3.14;

void settle_bounds(Parameter& row) {
    Interval& bound = row.bound;
    bound = row.free ? bound : Interval{row.value, row.value};
    if (!(bound.min <= bound.max && std::isfinite(bound.width()))) {
        throw InputError(
            fmt::format("the bounds of {} are {} and {}; they must be finite and in order",
                        row.name, bound.min, bound.max));
    }
    if (bound.min > row.limit.max || bound.max < row.limit.min) {
        throw InputError(
            fmt::format("the bounds of {0} are {1} and {2}; {0} must be from {3} to {4}", row.name,
                        bound.min, bound.max, row.limit.min, row.limit.max));
    }
    bound = {std::max(bound.min, row.limit.min), std::min(bound.max, row.limit.max)};
    row.free = bound.min < bound.max;
    row.value = row.free ? row.value : bound.min;
}

/// Only sigma's size matters, so a fit keeps it positive.
Interval positive_sigma(const Interval& sigma, double least) {
    const double widest = std::max(std::abs(sigma.min), std::abs(sigma.max));
    const double narrowest = std::max({sigma.min, -sigma.max, 0.0});
    return {std::max(narrowest, std::min(least, widest / 2)), widest};
}

/// What the grid resolves anywhere in the area, unless the model asks for a narrower stream.
double least_sigma(const Model& model) {
    const double resolved = resolved_sigma(model, distance_at(model.areas.front().magnitude.max));
    double least = resolved;
    for (const Stream& stream : model.streams) {
        if (std::abs(stream.sigma) < 0.99 * resolved) {
            least = std::min(least, std::abs(stream.sigma) / 2);
        }
    }
    return least;
}

/// One angle cannot stand in for the other's mirror image when that one is held or confined. So an
/// angle without bounds of its own then gets a whole period, around its value.
void open_axis(Parameter& polar, Parameter& azimuth) {
    const bool wraps = std::min(polar.bound.width(), azimuth.bound.width()) >= half_turn_in_files;
    for (Parameter* angle : {&polar, &azimuth}) {
        angle->wraps = wraps;
        if (wraps) {
            angle->bound = {0, std::numbers::pi};
        } else if (angle->bound == any_angle) {
            angle->bound = {angle->value - angle->period / 2, angle->value + angle->period / 2};
        }
    }
}

}  // namespace

double resolved_sigma(const Model& model, double r) {
    const auto cell = [](const Range& range) { return (range.max - range.min) / range.steps; };
    const Area& area = model.areas.front();
    const double depth = cell(area.magnitude) * std::numbers::ln10 / 5;
    // Samples two sigma apart sum a Gaussian to within 1.5%.
    return std::abs(r) * std::max({radians(cell(area.mu)), radians(cell(area.nu)), depth}) / 2;
}

ParameterTable search_table(const Model& model, const SearchSpace& space, std::size_t star_count) {
    ParameterTable table = parameter_table(model, space, star_count);
    for (Parameter& row : table) {
        // The broken power law has no use for h.
        row.free = row.free && !(model.newbg && row.name == "h");
        settle_bounds(row);
        if (row.role == Role::width && row.free) {
            row.bound = positive_sigma(row.bound, least_sigma(model));
        }
    }
    for (const ComponentRows& component : components_of(table)) {
        if (const auto polar = component.find(Role::polar)) {
            open_axis(table[*polar], table[component.find(Role::azimuth).value()]);
        }
    }
    return table;
}

}  // namespace mws
