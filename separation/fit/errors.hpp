// Errors from the curvature of the natural log-likelihood at an optimum.
#pragma once

#include <vector>

#include "separation/fit/objective.hpp"
#include "separation/fit/report.hpp"
#include "separation/fit/supervisor.hpp"

namespace mws {

/// As in FitReport.
struct Uncertainty {
    std::vector<ParameterStatus> status;
    std::vector<Vector> covariance;
};

/// The Hessian is the central difference of the gradient.
Uncertainty uncertainty_at(const Objective& objective, const Vector& optimum,
                           Supervisor& supervisor);

}  // namespace mws
