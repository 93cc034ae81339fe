// What a report of a Poisson fit gains beside its covariance.
#pragma once

#include <functional>

#include "separation/fit/report.hpp"
#include "separation/likelihood/survey/evaluator.hpp"

namespace mws {

/// Laplace's evidence from the report's covariance, with priors that are even within the table's
/// bounds. Nothing if the errors were not measured.
std::optional<double> evidence_within_bounds(const FitReport& report, const ParameterTable& table);

/// Finds the clumps in the residuals, and widens the errors by the scatter that they would give the
/// optimum. `survey_at` gives the model of `fitted` for any vector of the report's.
void widen_errors(FitReport& report, const survey::Evaluator& fitted,
                  const std::function<survey::Survey(const Vector&)>& survey_at);

}  // namespace mws
