// Where a fit of a workunit may look.
#pragma once

#include <cstddef>

#include "separation/model/parameters.hpp"

namespace mws {

/// The parameter_table with the bounds that a fit uses: a fixed row has its value as both, widths
/// stay above what the grid resolves, and an axis that is not confined may turn freely.
/// Throws InputError for a range that holds no usable value.
ParameterTable search_table(const Model& model, const SearchSpace& space,
                            std::size_t star_count = 1);

/// The least sigma whose integral the grid gets right at distance r. A narrower stream could lie
/// between the cells' middles, where it would explain stars at no cost.
double resolved_sigma(const Model& model, double r);

}  // namespace mws
