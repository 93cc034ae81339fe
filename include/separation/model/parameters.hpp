// A workunit's table of parameters.
#pragma once

#include <cstddef>
#include <numbers>
#include <string>
#include <string_view>

#include "separation/model/model.hpp"
#include "separation/model/parameter_table.hpp"
#include "separation/model/search_space.hpp"

namespace mws {

/// Stands for an angle of an axis that was given no bounds, since the text format must have some.
inline constexpr Interval any_angle{-2 * std::numbers::pi, 2 * std::numbers::pi};

/// Takes the bounds and free flags from `space`, which may be empty. A missing bound is the
/// default, widened to hold the values of all streams, so that they stay interchangeable. The
/// scales are for a catalogue of `star_count` stars.
ParameterTable parameter_table(const Model& model, const SearchSpace& space = {},
                               std::size_t star_count = 1);

/// The model with `count` streams: its own first, and then faint new ones that cross the stripe.
Model with_streams(Model model, std::size_t count);

/// "background", "stream1" and so on.
std::string component_name(std::size_t component);
/// The unit of a parameter, given its name. It is empty if the parameter has none.
std::string_view unit_of(std::string_view name);

/// Throws InputError unless the name is one of parameter_names.
std::size_t parameter_index(const Model& model, std::string_view name);

/// Frees or fixes the value with that name; every value of a component, as "stream2"; or "all".
/// An empty `space` is first given the model's length. Throws InputError for another name.
void set_free(SearchSpace& space, const Model& model, std::string_view name, bool free);

}  // namespace mws
