// What trials say of a fit: its streams' false-alarm probabilities, the search's completeness, and
// the errors' coverage.
#pragma once

#include <string>

#include "separation/analysis/trials/trial_rows.hpp"

namespace mws {

/// The two forms have the same figures.
struct TrialSummary {
    std::string json;
    std::string table;
};

/// The report is the survey's fit that the trials are of. Throws InputError if none was fitted.
TrialSummary summary_of(const TrialRows& rows, const FitReport& report);

}  // namespace mws
