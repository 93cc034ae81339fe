// Carries a fit's covariance through to figures that follow from its values.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "kernels/lattice.hpp"
#include "separation/model/parameter_table.hpp"

namespace mws {

/// The Jacobian of `figures` by the parameters in `rows`, from central differences, indexed
/// [figure][parameter]. Differences of figures in "deg" are taken modulo 360.
std::vector<Vector> jacobian_of(const std::function<Vector(const Vector&)>& figures,
                                const std::vector<std::string>& units, const Vector& vector,
                                const std::vector<Vector>& covariance, kernels::IndexRange rows);

/// one^T covariance other, in which parameters that have no error count as known.
double product(const Vector& one, const std::vector<Vector>& covariance, const Vector& other);
/// A figure's variance, or NaN if it depends only on parameters that have no error.
double variance_of(const Vector& derivatives, const std::vector<Vector>& covariance);
/// Like variance_of, but infinite for a figure that depends on an unconstrained parameter.
double strict_variance_of(const Vector& derivatives, const std::vector<Vector>& covariance);
/// The roots of those, with NaN in place of infinity.
Vector errors_of(const std::vector<Vector>& jacobian, const std::vector<Vector>& covariance);

}  // namespace mws
