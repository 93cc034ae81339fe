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
    Vector limits;
};

/// How the Hessian is taken from gradients.
enum class Curvature {
    central,  ///< by differences to both sides
    forward,  ///< to one side, of a smooth likelihood; short of time, the Fisher matrix stands in
    fisher,   ///< the Fisher matrix stands in, which beside clumps is far cheaper and steadier
};

/// In a value's scales. A value this close to a bound is on it.
inline constexpr double bound_closeness = 1e-4;

/// If the pulse halts the work, the values are `unmeasured`.
Uncertainty uncertainty_at(const Problem& problem, const Vector& optimum, const Pulse& pulse,
                           Curvature curvature = Curvature::central);

}  // namespace mws
