// Errors from the curvature of the natural log-likelihood at an optimum.
#pragma once

#include <vector>

#include "separation/fit/search/problem.hpp"
#include "separation/fit/settings.hpp"

namespace mws {

/// As in FitReport.
struct Uncertainty {
    std::vector<ParameterStatus> status;
    std::vector<Vector> covariance;
};

/// The Hessian is the central difference of the gradient. If the pulse halts the work, the
/// values are `unmeasured`.
Uncertainty uncertainty_at(const Problem& problem, const Vector& optimum, const Pulse& pulse);

}  // namespace mws
