// Fits a survey's model, and grows it.
#pragma once

#include <functional>
#include <optional>

#include "separation/fit/report.hpp"
#include "separation/likelihood/survey/evaluator.hpp"

namespace mws::survey {

/// A round of growth does the work of many rounds of a workunit's search.
inline FitSettings usual_settings() { return {.strategy = Strategy::grow, .patience = 4}; }

/// The strategy is `grow` or `local`. Unless the time limit or the observer ends it, the result
/// depends neither on the number of threads nor on resumptions. Throws InputError.
FitReport fit(const Evaluator& evaluator, const FitSettings& settings = usual_settings(),
              const FitObserver& observer = {}, const std::optional<SearchState>& resume = {});

/// The survey with the report's values, and the components that its search added. Throws
/// InputError if the report is of another.
Survey fitted_survey(const Survey& start, const FitReport& report);

/// Checks a report of a fit of the evaluator's survey, as ReportRescorer::rescore does.
FitReport rescore(const Evaluator& evaluator, const FitReport& claimed, std::size_t max_free,
                  const std::function<void()>& poll = {});

/// A digest of the survey's stars, fields and parameters, for FitReport::workunit.
std::string digest_of(const Evaluator& evaluator);
/// The same for the stars alone, for FitReport::catalogue.
std::string catalogue_digest(const Evaluator& evaluator);

}  // namespace mws::survey
