// Between a survey's models and their reports.
#pragma once

#include "separation/analysis/report_parts.hpp"
#include "separation/search/survey_climb.hpp"

namespace mws::survey {

/// The first `given` components are the user's.
SurveyOutline outline_of(const Survey& model, std::size_t given);
/// `start` with the outline's further components, and those values. Throws InputError.
Survey model_from(const Survey& start, const SurveyOutline& outline, const Vector& vector);

/// With its bounds written out. If every calibration is free, one is held to set the scale.
Survey start_of_fit(const Survey& survey, const Warn& warn);

/// `evaluator` has the survey that the fit started from. `optimum` needs no vector or errors, and
/// the report gets no strategy or seed. If the pulse halts the work, it lacks the errors and the
/// check.
FitReport report_on(const Evaluator& evaluator, const Survey& model, Optimum optimum,
                    const Pulse& pulse);

}  // namespace mws::survey
