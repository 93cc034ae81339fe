// A survey's posterior as a problem for the search.
#pragma once

#include <cstddef>

#include "common/linear_algebra.hpp"
#include "separation/likelihood/survey/evaluator.hpp"
#include "separation/search/polish.hpp"

namespace mws::survey {

/// The evaluator's survey with its priors. The scales come from the Fisher matrix at the survey's
/// own values, which has that accuracy and obeys that pulse. It is for one thread. A `known` Fisher
/// matrix of ln L stands for that at every vector.
Problem problem_of(const Evaluator& evaluator, Accuracy accuracy, const Pulse& pulse,
                   Matrix known = {});

/// A climb that ends when a whole polish gains less than `least_gain` in ln L.
ClimbGoal climb_goal(double least_gain);

std::size_t free_count(const Survey& survey);

}  // namespace mws::survey
