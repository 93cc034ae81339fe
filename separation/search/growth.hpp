// The strategy that changes a survey's components while the evidence rises.
#pragma once

#include "separation/likelihood/survey/evaluator.hpp"
#include "separation/search/search_model.hpp"

namespace mws::survey {

/// The first round climbs from the state's model. Each later one tries new components, and changes
/// to those that it has added. The evaluator's own components stay. With `settings.streams`, the
/// model grows to that many whatever its evidence, and no further.
StrategyRound growth_strategy(const Evaluator& evaluator, const FitSettings& settings);

}  // namespace mws::survey
