// From an optimum to the scientific part of its report.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "common/error.hpp"
#include "separation/fit/objective.hpp"
#include "separation/fit/report.hpp"
#include "separation/fit/supervisor.hpp"

namespace mws {

inline constexpr std::string_view unsettled_warning =
    "the fit ended before it reached an optimum, so its errors are unreliable";

/// Warns of stars that the integrals do not cover, since they bias a fit.
void warn_of_uncovered_stars(const Model& model, std::span<const Star> stars, const Warn& warn);

/// As FitReport::workunit.
std::string workunit_digest(const Objective& objective, std::span<const Star> stars);

/// Fills in all but the workunit and the account of the search.
FitReport assess(const Objective& objective, const Vector& optimum, Supervisor& supervisor);

}  // namespace mws
