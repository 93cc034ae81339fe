#include "separation/search/errors.hpp"

#include <Eigen/Core>
#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <limits>

namespace mws {
namespace {

/// Of a value's scale. The likelihood is a parabola there, and the gradient's rounding is far less.
constexpr double difference_step = 0.01;
/// Of a value's scale. A value this close to a bound is on it.
constexpr double bound_closeness = 1e-4;

/// In scales. Wider bounds say no more, and would drown the other values in the Hessian's rounding.
constexpr double widest_bounds = 1e5;

ParameterStatus status_by_bounds(const Parameter& row, double value, double scale) {
    if (!row.free) {
        return ParameterStatus::fixed;
    }
    const double room = std::min(value - row.bound.min, row.bound.max - value);
    return !row.wraps && room <= bound_closeness * scale ? ParameterStatus::on_bound
                                                         : ParameterStatus::unmeasured;
}

/// The derivatives of the gradient of -log-likelihood by one value; 0 if they cannot be computed.
Vector hessian_row(const Problem& problem, const Vector& optimum, std::size_t index, double step,
                   const Pulse& pulse) {
    const Interval& bound = problem.table()[index].bound;
    Vector below = optimum;
    Vector above = optimum;
    below[index] -= step;
    above[index] += step;
    if (!problem.table()[index].wraps) {
        below[index] = std::max(below[index], bound.min);
        above[index] = std::min(above[index], bound.max);
    }
    const Score low = problem.gradient(below, Accuracy::exact, pulse);
    const Score high = problem.gradient(above, Accuracy::exact, pulse);
    Vector row(optimum.size(), 0);
    if (!low.failed() && !high.failed()) {
        for (std::size_t column = 0; column < row.size(); ++column) {
            row[column] = problem.log_scale() *
                          (low.derivatives[column] - high.derivatives[column]) /
                          (above[index] - below[index]);
        }
    }
    return row;
}

/// Of the values at `indices`, each in units of its bounds' width.
Eigen::MatrixXd scaled_hessian(const std::vector<Vector>& rows,
                               const std::vector<std::size_t>& indices, const Vector& widths) {
    const auto size = static_cast<Eigen::Index>(indices.size());
    return Eigen::MatrixXd::NullaryExpr(size, size, [&](Eigen::Index row, Eigen::Index column) {
        const std::size_t a = indices[row];
        const std::size_t b = indices[column];
        return (rows[a][b] + rows[b][a]) / 2 * widths[a] * widths[b];
    });
}

/// Takes out of `indices`, one by one, the value that contributes most to a direction in which the
/// error would exceed the bounds. Returns the inverse of what is left of scaled_hessian.
Eigen::MatrixXd invert_constrained(const std::vector<Vector>& rows,
                                   std::vector<std::size_t>& indices, const Vector& widths,
                                   const Pulse& pulse) {
    while (!indices.empty()) {
        pulse();
        const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(
            scaled_hessian(rows, indices, widths));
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
std::vector<Vector> unknown_covariance(const Problem& problem) {
    const std::size_t size = problem.table().size();
    std::vector<Vector> covariance(size, Vector(size, 0));
    for (const std::size_t row : problem.free_rows()) {
        for (const std::size_t column : problem.free_rows()) {
            covariance[row][column] = std::numeric_limits<double>::quiet_NaN();
        }
    }
    return covariance;
}

}  // namespace

Uncertainty uncertainty_at(const Problem& problem, const Vector& optimum, const Pulse& pulse,
                           Curvature curvature) {
    const ParameterTable& table = problem.table();
    const Vector scales = problem.scales(optimum);
    Uncertainty uncertainty{{}, unknown_covariance(problem)};
    std::vector<std::size_t> indices;
    Vector widths;
    for (std::size_t index = 0; index < table.size(); ++index) {
        uncertainty.status.push_back(status_by_bounds(table[index], optimum[index], scales[index]));
        if (uncertainty.status.back() == ParameterStatus::unmeasured) {
            indices.push_back(index);
        }
        widths.push_back(std::min(table[index].bound.width(), widest_bounds * scales[index]));
    }

    std::vector<Vector> rows(optimum.size(), Vector(optimum.size(), 0));
    const auto measure = [&](std::size_t at) {
        const std::size_t index = indices[at];
        const double step = table[index].jumps ? jump_step * std::abs(optimum[index])
                                               : difference_step * scales[index];
        rows[index] = hessian_row(problem, optimum, index, step, pulse);
    };
    Eigen::MatrixXd inverse;
    if (!unless_halted([&] {
            if (curvature == Curvature::hessian) {
                problem.resources().pool.for_each(indices.size(), measure, pulse);
            } else {
                rows = problem.objective().information(optimum, {}, pulse);
            }
            inverse = invert_constrained(rows, indices, widths, pulse);
        })) {
        return uncertainty;
    }

    std::ranges::replace(uncertainty.status, ParameterStatus::unmeasured,
                         ParameterStatus::unconstrained);
    for (Eigen::Index row = 0; row < inverse.rows(); ++row) {
        const std::size_t a = indices[row];
        uncertainty.status[a] = ParameterStatus::fitted;
        for (Eigen::Index column = 0; column < inverse.cols(); ++column) {
            const std::size_t b = indices[column];
            uncertainty.covariance[a][b] = inverse(row, column) * (widths[a] * widths[b]);
        }
    }
    return uncertainty;
}

}  // namespace mws
