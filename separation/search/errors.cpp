#include "separation/search/errors.hpp"

#include <Eigen/Core>
#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace mws {
namespace {

/// Of a value's scale. The likelihood is a parabola there, and the gradient's rounding is far less.
constexpr double difference_step = 0.01;
/// The same for one-sided differences, whose error is in proportion to it.
constexpr double forward_step = 1e-4;
/// In scales. If ln L still rises at this rate, and a step of that length is refused, the fit has
/// met a wall.
constexpr double wall_slope = 0.1;
constexpr double wall_step = 0.5;
/// With more values, an eigendecomposition for each one that is loose would take minutes.
constexpr std::size_t most_decomposed = 64;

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

/// Whether the fit stopped only because the objective refuses a further step in that value.
bool meets_wall(const Problem& problem, const Vector& optimum, const Score& score,
                std::size_t index, double scale, const Pulse& pulse) {
    const double slope =
        score.failed() ? 0 : score.derivatives[index] * problem.log_scale() * scale;
    if (std::abs(slope) < wall_slope) {
        return false;
    }
    const Parameter& row = problem.table()[index];
    Vector beyond = optimum;
    beyond[index] += std::copysign(wall_step * scale, slope);
    beyond[index] =
        row.wraps ? beyond[index] : std::clamp(beyond[index], row.bound.min, row.bound.max);
    const Score there = problem.gradient(beyond, Accuracy::rough, pulse, score.plan);
    return !problem.objection(beyond, there, Admission::step, pulse).empty();
}

/// The derivatives of the gradient of -log-likelihood by one value; 0 if they cannot be computed.
/// Given the score at the optimum, it takes one side.
Vector hessian_row(const Problem& problem, const Vector& optimum, std::size_t index, double step,
                   const Score* at_optimum, const Pulse& pulse) {
    const Interval& bound = problem.table()[index].bound;
    Vector below = optimum;
    Vector above = optimum;
    below[index] -= step;
    above[index] += step;
    if (!problem.table()[index].wraps) {
        below[index] = std::max(below[index], bound.min);
        above[index] = std::min(above[index], bound.max);
    }
    if (at_optimum != nullptr) {
        (above[index] - optimum[index] < step / 2 ? above : below) = optimum;
    }
    const auto score_at = [&](const Vector& vector) {
        return at_optimum != nullptr && vector == optimum
                   ? *at_optimum
                   : problem.gradient(vector, Accuracy::exact, pulse,
                                      at_optimum != nullptr ? at_optimum->plan : nullptr);
    };
    const Score low = score_at(below);
    const Score high = score_at(above);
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

/// Keeps in `indices` the values that Cholesky's method takes as pivots, the best confined first,
/// until the error of the next would exceed its bounds. Returns the inverse of their Hessian.
Eigen::MatrixXd invert_pivots(Eigen::MatrixXd hessian, std::vector<std::size_t>& indices,
                              const Pulse& pulse) {
    // Each pivot is swept, as in Gauss and Jordan's method, which leaves minus the inverse in
    // place.
    std::vector<Eigen::Index> taken;
    Eigen::VectorXd open = Eigen::VectorXd::Ones(hessian.rows());
    for (Eigen::Index pivot = 0; hessian.diagonal().cwiseProduct(open).maxCoeff(&pivot) >= 1;) {
        pulse();
        const Eigen::VectorXd column = hessian.col(pivot);
        const Eigen::VectorXd scaled = column / column[pivot];
        hessian.noalias() -= scaled * column.transpose();
        hessian.col(pivot) = scaled;
        hessian.row(pivot) = scaled;
        hessian(pivot, pivot) = -1 / column[pivot];
        open[pivot] = 0;
        taken.push_back(pivot);
    }
    const std::vector<std::size_t> all = std::exchange(indices, {});
    for (const Eigen::Index pivot : taken) {
        indices.push_back(all[pivot]);
    }
    return -hessian(taken, taken);
}

/// Takes out of `indices`, one by one, the value that contributes most to a direction in which the
/// error would exceed the bounds. Returns the inverse of what is left of scaled_hessian.
Eigen::MatrixXd invert_constrained(const std::vector<Vector>& rows,
                                   std::vector<std::size_t>& indices, const Vector& widths,
                                   const Pulse& pulse) {
    if (indices.size() > most_decomposed) {
        return invert_pivots(scaled_hessian(rows, indices, widths), indices, pulse);
    }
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
    Eigen::MatrixXd inverse;
    const bool measured = unless_halted([&] {
        const Score score = problem.gradient(optimum, Accuracy::exact, pulse);
        for (const std::size_t index : std::vector(indices)) {
            if (meets_wall(problem, optimum, score, index, scales[index], pulse)) {
                uncertainty.status[index] = ParameterStatus::on_bound;
                std::erase(indices, index);
            }
        }
        const bool forward = curvature == Curvature::forward;
        if (forward) {
            // A direction that no star feels has no information at all, but differences have noise.
            invert_constrained(problem.objective().information(optimum, score, pulse), indices,
                               widths, pulse);
        }
        for (const ComponentRows& own : components_of(table)) {
            std::vector<std::size_t> wanted;
            std::ranges::copy_if(indices, std::back_inserter(wanted), [&](std::size_t index) {
                return index >= own.first && index < own.end();
            });
            const KeptPlan plan = problem.objective().plan_of_differences(score, own.number);
            const Score base = plan == score.plan || wanted.empty()
                                   ? score
                                   : problem.gradient(optimum, Accuracy::exact, pulse, plan);
            const auto measure = [&](std::size_t at) {
                const std::size_t index = wanted[at];
                const double step =
                    table[index].jumps ? jump_step * std::abs(optimum[index])
                                       : (forward ? forward_step : difference_step) * scales[index];
                rows[index] =
                    hessian_row(problem, optimum, index, step, forward ? &base : nullptr, pulse);
            };
            problem.resources().pool.for_each(wanted.size(), measure, pulse);
        }
        std::vector<std::size_t> confined = indices;
        inverse = invert_constrained(rows, confined, widths, pulse);
        indices = std::move(confined);
    });
    if (!measured && curvature == Curvature::central) {
        return uncertainty;
    }
    if (!measured) {
        // The scales have needed the Fisher matrix already, so it costs next to nothing.
        inverse = invert_constrained(problem.objective().information(optimum, {}, [] {}), indices,
                                     widths, [] {});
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
