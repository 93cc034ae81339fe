#include "separation/fit/bounds.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>
#include <string>
#include <utility>

#include "separation/model/coordinates.hpp"

namespace mws {
namespace {

/// Production files write pi so. The sliver of axes that this leaves out is no intended limit.
constexpr double half_turn_in_files = 3.14;

void check_length(const SearchSpace& space, const Model& model) {
    if (space.size() != vector_size(model)) {
        throw InputError(fmt::format("there are search ranges for {} values, but a vector has {}",
                                     space.size(), vector_size(model)));
    }
}

Bound widened(Bound bound, double value) {
    return {std::min(bound.min, value), std::max(bound.max, value)};
}

/// Those of the production search, and the area's extent. They hold the model's own values, and
/// are the same for every stream, so that streams stay interchangeable.
Bounds default_bounds(const Model& model) {
    const Background& background = model.background;
    const Bound q = widened({0.25, 1.75}, background.q);
    Bounds bounds = model.generation == Generation::disk
                        ? Bounds{widened({0.8, 1}, background.weight), q}
                        : Bounds{q, widened({1, 30}, background.r0)};

    const Area& area = model.areas.front();
    Bound epsilon{-20, 20};
    Bound mu{area.mu.min, area.mu.max};
    Bound r{distance_at(area.magnitude.min), distance_at(area.magnitude.max)};
    const Bound angle{0, std::numbers::pi};
    Bound sigma{0.1, 25};
    for (const Stream& stream : model.streams) {
        epsilon = widened(epsilon, stream.epsilon);
        mu = widened(mu, stream.mu);
        r = widened(r, stream.r);
        sigma = widened(sigma, std::abs(stream.sigma));
    }
    for (std::size_t stream = 0; stream < model.streams.size(); ++stream) {
        bounds.insert(bounds.end(), {epsilon, mu, r, angle, angle, sigma});
    }
    return bounds;
}

/// Only sigma's size matters, so a fit keeps it positive.
Bound positive_sigma(const Bound& sigma, double least) {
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

void adapt_stream(std::span<Bound> stream, const Model& model) {
    if (stream[slot::sigma].free()) {
        stream[slot::sigma] = positive_sigma(stream[slot::sigma], least_sigma(model));
    }
    const auto spans_half_turn = [](const Bound& angle) {
        return angle.max - angle.min >= half_turn_in_files;
    };
    if (spans_half_turn(stream[slot::theta]) && spans_half_turn(stream[slot::phi])) {
        stream[slot::theta] = stream[slot::phi] = {0, std::numbers::pi, true};
    }
}

/// One angle cannot stand in for the other's mirror image when that one is held or confined. So an
/// angle without bounds of its own gets a whole period, around its value.
void open_angles(std::span<Bound> stream, const SearchRange* ranges, const double* values) {
    constexpr double pi = std::numbers::pi;
    for (const auto& [angle, reach] : {std::pair{slot::theta, pi / 2}, {slot::phi, pi}}) {
        const SearchRange& range = ranges[angle];
        if (!stream[angle].wraps && range.free && !range.min && !range.max) {
            stream[angle] = {values[angle] - reach, values[angle] + reach};
        }
    }
}

/// From 0 up to `period`.
double wrapped(double angle, double period) { return angle - period * std::floor(angle / period); }

/// The angle itself, or else one that differs by whole periods, within the bound.
std::optional<double> turned_into(const Bound& bound, double angle, double period) {
    if (angle < bound.min || angle > bound.max) {
        angle = bound.min + wrapped(angle - bound.min, period);
    }
    return angle <= bound.max ? std::optional(angle) : std::nullopt;
}

/// Describes the same stream by values within the bounds, where there are such.
void restate_within(std::span<double> stream, const Bound* bounds) {
    constexpr double pi = std::numbers::pi;
    stream[slot::mu] =
        turned_into(bounds[slot::mu], stream[slot::mu], 360).value_or(stream[slot::mu]);
    if (bounds[slot::sigma].free()) {
        stream[slot::sigma] = std::abs(stream[slot::sigma]);
    }
    for (const auto& [sign, turn] : {std::pair{1.0, 0.0}, {-1.0, pi}}) {
        const auto theta = turned_into(bounds[slot::theta], sign * stream[slot::theta], pi);
        const auto phi = turned_into(bounds[slot::phi], stream[slot::phi] + turn, 2 * pi);
        if (theta && phi) {
            stream[slot::theta] = *theta;
            stream[slot::phi] = *phi;
            return;
        }
    }
}

}  // namespace

std::size_t parameter_index(const Model& model, std::string_view name) {
    const std::vector<std::string> names = parameter_names(model);
    const auto found = std::ranges::find(names, name);
    if (found != names.end()) {
        return found - names.begin();
    }
    std::string known = fmt::format("{} and {}", names[0], names[1]);
    if (!model.streams.empty()) {
        known += fmt::format(
            ", and streamN.epsilon, .mu, .r, .theta, .phi and .sigma for N from 1 to {}",
            model.streams.size());
    }
    throw InputError(fmt::format("there is no parameter '{}': the model has {}", name, known));
}

void set_free(SearchSpace& space, const Model& model, std::string_view name, bool free) {
    if (space.empty()) {
        space.resize(vector_size(model));
    }
    check_length(space, model);
    const std::vector<std::string> names = parameter_names(model);
    bool is_group = false;
    for (std::size_t index = 0; index < names.size(); ++index) {
        if (name == "all" || names[index].starts_with(fmt::format("{}.", name))) {
            space[index].free = free;
            is_group = true;
        }
    }
    if (!is_group) {
        space[parameter_index(model, name)].free = free;
    }
}

double resolved_sigma(const Model& model, double r) {
    const auto cell = [](const Range& range) { return (range.max - range.min) / range.steps; };
    const Area& area = model.areas.front();
    const double depth = cell(area.magnitude) * std::numbers::ln10 / 5;
    // Samples two sigma apart sum a Gaussian to within 1.5%.
    return std::abs(r) * std::max({radians(cell(area.mu)), radians(cell(area.nu)), depth}) / 2;
}

Bounds bounds_of(const Model& model, const SearchSpace& space) {
    const Vector values = vector_of(model);
    const std::vector<std::string> names = parameter_names(model);
    Bounds bounds = default_bounds(model);
    if (!space.empty()) {
        check_length(space, model);
    }
    for (std::size_t index = 0; index < space.size(); ++index) {
        const SearchRange& range = space[index];
        Bound& bound = bounds[index];
        bound = range.free ? Bound{range.min.value_or(bound.min), range.max.value_or(bound.max)}
                           : Bound{values[index], values[index]};
        if (!(bound.min <= bound.max && std::isfinite(bound.max - bound.min))) {
            throw InputError(
                fmt::format("the bounds of {} are {} and {}; they must be finite and in order",
                            names[index], bound.min, bound.max));
        }
    }
    if (model.generation == Generation::disk) {
        const Bound& h = bounds[0];
        if (h.min > 1 || h.max < 0) {
            throw InputError(
                fmt::format("the bounds of h are {} and {}; h must be from 0 to 1", h.min, h.max));
        }
        // The broken power law has no use for h.
        bounds[0] = model.newbg ? Bound{values[0], values[0]}
                                : Bound{std::max(h.min, 0.0), std::min(h.max, 1.0)};
    }
    for (std::size_t stream = 0; stream < model.streams.size(); ++stream) {
        const std::size_t at = stream_offset(stream);
        const auto own = std::span(bounds).subspan(at, stream_values);
        adapt_stream(own, model);
        if (!space.empty()) {
            open_angles(own, &space[at], &values[at]);
        }
    }
    return bounds;
}

Vector start_within(const Model& model, const Bounds& bounds, const Warn& warn) {
    Vector start = with_canonical_axes(vector_of(model), bounds);
    for (std::size_t stream = 0; stream < model.streams.size(); ++stream) {
        const std::size_t at = stream_offset(stream);
        restate_within(std::span(start).subspan(at, stream_values), &bounds[at]);
    }
    const std::vector<std::string> names = parameter_names(model);
    for (std::size_t index = 0; index < start.size(); ++index) {
        const double inside = std::clamp(start[index], bounds[index].min, bounds[index].max);
        if (inside != start[index]) {
            warn(fmt::format("{} starts at {:.6g}, not {:.6g}: its bounds are {:.6g} and {:.6g}",
                             names[index], inside, start[index], bounds[index].min,
                             bounds[index].max));
        }
        start[index] = inside;
    }
    return start;
}

Vector with_canonical_axes(Vector vector, const Bounds& bounds) {
    constexpr double pi = std::numbers::pi;
    for (std::size_t at = background_values; at < vector.size(); at += stream_values) {
        if (bounds[at + slot::theta].wraps) {
            double& theta = vector[at + slot::theta];
            double& phi = vector[at + slot::phi];
            // (theta + pi, phi) and (-theta, phi + pi) are the same line as (theta, phi).
            const bool mirrored = wrapped(phi, 2 * pi) >= pi;
            theta = wrapped(mirrored ? -theta : theta, pi);
            phi = wrapped(phi, 2 * pi) - (mirrored ? pi : 0);
        }
    }
    return vector;
}

Vector canonical(Vector vector, const Bounds& bounds) {
    vector = with_canonical_axes(std::move(vector), bounds);
    for (std::size_t a = background_values; a < vector.size(); a += stream_values) {
        for (std::size_t b = a + stream_values; b < vector.size(); b += stream_values) {
            const bool interchangeable =
                std::equal(&bounds[a], &bounds[a] + stream_values, &bounds[b]);
            if (interchangeable && vector[b + slot::mu] < vector[a + slot::mu]) {
                std::swap_ranges(&vector[a], &vector[a] + stream_values, &vector[b]);
            }
        }
    }
    return vector;
}

}  // namespace mws
