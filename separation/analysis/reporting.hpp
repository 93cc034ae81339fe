// From an optimum to its report, after a search and when another host's report is checked.
#pragma once

#include <cstddef>
#include <string_view>

#include "separation/analysis/fit_model.hpp"
#include "separation/search/fitter.hpp"

namespace mws {

inline constexpr std::string_view unsettled_warning =
    "the fit ended before it reached an optimum, so its errors are unreliable";

/// What hosts may differ by in search_likelihood, as in the comparison of two results.
inline constexpr double likelihood_leeway = 1e-7;
/// FitReport::engine. It rises when the plans change, or the way in which errors are taken.
inline constexpr int report_engine = 3;
/// Whether a survey's report has the figures of an earlier engine, which this one cannot repeat.
bool of_earlier_engine(const FitReport& report);
/// The leeway for that report's search_likelihood.
double leeway_of(const FitReport& report);

/// The lattice_error that leaves a fit in no doubt. Most of it is the same for nearby vectors.
double tolerable_lattice_error(std::size_t stars);

/// The report with all but the account of the search. Scoring the vector obeys `pulse`, which must
/// not halt it. The rivals and the checks are left out if `deadline` halts them.
FitReport report_on(const FitModel& model, Optimum optimum, Ending ending, const Pulse& pulse,
                    const Pulse& deadline);

}  // namespace mws
