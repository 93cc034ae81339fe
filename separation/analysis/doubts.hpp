// Reasons to doubt a fit that its likelihood does not show.
#pragma once

#include <optional>

#include "separation/fit/report.hpp"
#include "separation/likelihood/survey/evaluator.hpp"

namespace mws {

/// Adds the goodness of the fit, and warns of a poor one and of streams' shapes. `fitted` has the
/// fit's values, of which `count` were free.
void add_doubts(FitReport& report, const survey::Evaluator& fitted, std::size_t count);

bool is_poor(const Goodness& goodness);
/// The report has its goodness and its final errors.
void warn_of_poor_fit(FitReport& report);

}  // namespace mws
