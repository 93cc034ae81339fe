// Reasons to doubt a fit that its likelihood does not show.
#pragma once

#include <optional>

#include "separation/fit/report.hpp"
#include "separation/likelihood/survey/evaluator.hpp"

namespace mws {

/// The pole of the plane that a survey lies in, if it is no more than a stripe.
std::optional<Vec3> stripe_pole(const survey::Survey& survey);

/// Adds the goodness of the fit, and warns of a poor one and of streams' shapes. `fitted` has the
/// fit's values, of which `count` were free.
void add_doubts(FitReport& report, const survey::Evaluator& fitted, std::size_t count);

}  // namespace mws
