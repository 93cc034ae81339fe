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

}  // namespace mws
