// Errors from the curvature of the natural log-likelihood at an optimum.
#pragma once

#include <vector>

#include "separation/fit/settings.hpp"
#include "separation/search/problem.hpp"

namespace mws {

/// As in FitReport.
struct Uncertainty {
    std::vector<ParameterStatus> status;
    std::vector<Vector> covariance;
};

enum class Curvature {
    hessian,      ///< the central difference of the gradient
    information,  ///< the objective's Fisher matrix
};

/// If the pulse halts the work, the values are `unmeasured`.
Uncertainty uncertainty_at(const Problem& problem, const Vector& optimum, const Pulse& pulse,
                           Curvature curvature = Curvature::hessian);

}  // namespace mws
