// The strategy that grows a survey's model while its BIC falls.
#pragma once

#include "separation/likelihood/survey/evaluator.hpp"
#include "separation/search/search_model.hpp"

namespace mws::survey {

/// The first round climbs from the start, and each later one adds a component, or replaces an added
/// one where there is no room. The evaluator's own components stay. With `settings.streams`, the
/// model grows to that many whatever its BIC, and no further.
StrategyRound growth_strategy(const Evaluator& evaluator, const FitSettings& settings);

}  // namespace mws::survey
