#include "separation/fit/errors.hpp"

#include <Eigen/Core>
#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <limits>

#include "separation/fit/scaling.hpp"

namespace mws {
namespace {

/// Of a typical step. The likelihood is a parabola there, and the gradient's rounding is far less.
constexpr double difference_step = 0.01;
/// Of a typical step. A value this close to a bound is on it.
constexpr double bound_closeness = 1e-4;

std::vector<ParameterStatus> status_by_bounds(const Bounds& bounds, const Vector& optimum,
                                              const Vector& steps) {
    std::vector<ParameterStatus> status(bounds.size(), ParameterStatus::fitted);
    for (std::size_t index = 0; index < bounds.size(); ++index) {
        const Bound& bound = bounds[index];
        const double room = std::min(optimum[index] - bound.min, bound.max - optimum[index]);
        if (!bound.free()) {
            status[index] = ParameterStatus::fixed;
        } else if (!bound.wraps && room <= bound_closeness * steps[index]) {
            status[index] = ParameterStatus::on_bound;
        }
    }
    return status;
}

/// The derivatives of the gradient of -log-likelihood by one value; 0 if they cannot be computed.
Vector hessian_row(const Objective& objective, const Vector& optimum, std::size_t index,
                   double step) {
    const Bound& bound = objective.bounds()[index];
    Vector below = optimum;
    Vector above = optimum;
    below[index] -= step;
    above[index] += step;
    if (!bound.wraps) {
        below[index] = std::max(below[index], bound.min);
        above[index] = std::min(above[index], bound.max);
    }
    const Gradient low = objective.gradient(below, exact_tolerance);
    const Gradient high = objective.gradient(above, exact_tolerance);
    Vector row(optimum.size(), 0);
    if (!low.result.failed() && !high.result.failed()) {
        for (std::size_t column = 0; column < row.size(); ++column) {
            row[column] = objective.log_scale() *
                          (low.derivatives[column] - high.derivatives[column]) /
                          (above[index] - below[index]);
        }
    }
    return row;
}

double width_of(const Bound& bound) { return bound.max - bound.min; }

/// Of the values at `indices`, each in units of its bounds' width.
Eigen::MatrixXd scaled_hessian(const std::vector<Vector>& rows,
                               const std::vector<std::size_t>& indices, const Bounds& bounds) {
    const auto size = static_cast<Eigen::Index>(indices.size());
    return Eigen::MatrixXd::NullaryExpr(size, size, [&](Eigen::Index row, Eigen::Index column) {
        const std::size_t a = indices[row];
        const std::size_t b = indices[column];
        return (rows[a][b] + rows[b][a]) / 2 * width_of(bounds[a]) * width_of(bounds[b]);
    });
}

/// Takes out of `indices`, one by one, the value that contributes most to a direction in which the
/// error would exceed the bounds. Returns the inverse of what is left of scaled_hessian.
Eigen::MatrixXd invert_constrained(const std::vector<Vector>& rows,
                                   std::vector<std::size_t>& indices, const Bounds& bounds) {
    while (!indices.empty()) {
        const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(
            scaled_hessian(rows, indices, bounds));
        if (solver.eigenvalues()[0] >= 1) {
            const Eigen::MatrixXd root =
                solver.eigenvectors() *
                solver.eigenvalues().cwiseSqrt().cwiseInverse().asDiagonal();
            return root.lazyProduct(root.transpose());
        }
        Eigen::Index loosest = 0;
        solver.eigenvectors().col(0).cwiseAbs().maxCoeff(&loosest);
        indices.erase(indices.begin() + loosest);
    }
    return {};
}

/// NaN in the rows and columns of the free values, 0 in those of the fixed ones.
std::vector<Vector> unknown_covariance(const Objective& objective) {
    const std::size_t size = objective.bounds().size();
    std::vector<Vector> covariance(size, Vector(size, 0));
    for (const std::size_t row : objective.free_values()) {
        for (const std::size_t column : objective.free_values()) {
            covariance[row][column] = std::numeric_limits<double>::quiet_NaN();
        }
    }
    return covariance;
}

}  // namespace

Uncertainty uncertainty_at(const Objective& objective, const Vector& optimum,
                           Supervisor& supervisor) {
    const Bounds& bounds = objective.bounds();
    const Vector steps = typical_steps(objective, optimum);
    Uncertainty uncertainty{status_by_bounds(bounds, optimum, steps),
                            unknown_covariance(objective)};
    std::vector<std::size_t> indices;
    for (const std::size_t index : objective.free_values()) {
        if (uncertainty.status[index] == ParameterStatus::fitted) {
            indices.push_back(index);
            uncertainty.status[index] = ParameterStatus::unconstrained;
        }
    }

    std::vector<Vector> rows(optimum.size(), Vector(optimum.size(), 0));
    supervisor.for_each(indices.size(), [&](std::size_t at) {
        const std::size_t index = indices[at];
        const double step = objective.jumps_with(index) ? jump_step * std::abs(optimum[index])
                                                        : difference_step * steps[index];
        if (supervisor.proceed()) {
            rows[index] = hessian_row(objective, optimum, index, step);
        }
    });

    const Eigen::MatrixXd inverse = invert_constrained(rows, indices, bounds);
    for (Eigen::Index row = 0; row < inverse.rows(); ++row) {
        const std::size_t a = indices[row];
        uncertainty.status[a] = ParameterStatus::fitted;
        for (Eigen::Index column = 0; column < inverse.cols(); ++column) {
            const std::size_t b = indices[column];
            uncertainty.covariance[a][b] =
                inverse(row, column) * (width_of(bounds[a]) * width_of(bounds[b]));
        }
    }
    return uncertainty;
}

}  // namespace mws
