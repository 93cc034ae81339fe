// Finds the vector that explains a catalogue best, and how well each of its values is known.
#pragma once

#include <optional>
#include <span>

#include "separation/fit/report.hpp"
#include "separation/fit/settings.hpp"
#include "separation/likelihood/evaluator.hpp"
#include "separation/model/search_space.hpp"

namespace mws {

/// `stars` are the evaluator's. An empty `space` frees every value within the default bounds.
/// Unless the time limit or the observer ends it, the result depends neither on the number of
/// threads nor on resumptions. Throws InputError if the input is unusable or allows no fit.
FitReport fit(const Evaluator& evaluator, std::span<const Star> stars, const SearchSpace& space,
              const FitSettings& settings = {}, const FitObserver& observer = {},
              const std::optional<SearchState>& resume = {});

}  // namespace mws
