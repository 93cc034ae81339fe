#include "separation/search/errors.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "common/linear_algebra.hpp"

namespace mws {
namespace {

/// Of a value's scale. The likelihood is a parabola there, and the gradient's rounding is far less.
constexpr double difference_step = 0.01;
/// The same for one-sided differences, whose error is in proportion to it.
constexpr double forward_step = 1e-3;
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

/// Those of the values in which the fit stopped only because the objective refuses a further step.
std::vector<std::size_t> at_walls(const Problem& problem, const Vector& optimum, const Score& score,
                                  std::vector<std::size_t> indices, const Vector& scales,
                                  const Pulse& pulse) {
    const auto slope = [&](std::size_t index) {
        return score.failed() ? 0 : score.derivatives[index] * problem.log_scale() * scales[index];
    };
    const auto is_refused = [&](std::span<const std::size_t> moved) {
        Vector beyond = optimum;
        for (const std::size_t index : moved) {
            const Parameter& row = problem.table()[index];
            beyond[index] += std::copysign(wall_step * scales[index], slope(index));
            beyond[index] =
                row.wraps ? beyond[index] : std::clamp(beyond[index], row.bound.min, row.bound.max);
        }
        const Score there = problem.gradient(beyond, Accuracy::rough, pulse, score.plan);
        return !problem.objection(beyond, there, Admission::step, pulse).empty();
    };
    std::erase_if(indices, [&](std::size_t index) { return std::abs(slope(index)) < wall_slope; });
    // Walls are rare, so one step in all the values mostly settles it.
    const bool any = !indices.empty() && is_refused(indices);
    std::erase_if(indices, [&](std::size_t index) { return !any || !is_refused({&index, 1}); });
    return indices;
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
                                      at_optimum != nullptr ? at_optimum->plan : KeptPlan{});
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
        const Eigen::MatrixXd hessian = scaled_hessian(rows, indices, widths);
        Matrix plain;
        for (const auto& column : hessian.colwise()) {
            plain.emplace_back(column.begin(), column.end());
        }
        const Eigensystem system = eigensystem_of(plain);
        if (system.values.back() >= 1) {
            return invert_pivots(hessian, indices, pulse);
        }
        const Vector& loosest = system.vectors.back();
        indices.erase(
            indices.begin() +
            (std::ranges::max_element(loosest, {}, [](double part) { return std::abs(part); }) -
             loosest.begin()));
    }
    return {};
}

/// The one-sided limit of a value on a bound. `variance` includes the fall's part.
double limit_of(const Parameter& row, double value, double fall, double variance) {
    // It leaves 5% beyond it, of half a Gaussian and of an exponential, and is near that between.
    constexpr double sigmas = 1.96;
    constexpr double e_folds = 3;
    const double share = std::min(1.0, fall * fall * variance);
    const double reach = std::lerp(sigmas, e_folds, share) * std::sqrt(variance);
    return std::clamp(value + (value < row.bound.middle() ? reach : -reach), row.bound.min,
                      row.bound.max);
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
    Uncertainty uncertainty{{},
                            unknown_covariance(problem),
                            Vector(table.size(), std::numeric_limits<double>::quiet_NaN())};
    std::vector<std::size_t> indices;
    Vector widths;
    for (std::size_t index = 0; index < table.size(); ++index) {
        uncertainty.status.push_back(status_by_bounds(table[index], optimum[index], scales[index]));
        if (table[index].free) {
            indices.push_back(index);
        }
        widths.push_back(std::min(table[index].bound.width(), widest_bounds * scales[index]));
    }

    std::vector<Vector> rows(optimum.size(), Vector(optimum.size(), 0));
    // By row, how steeply ln L falls inward from a bound.
    Vector falls(table.size());
    // An exponential has the variance 1 / fall², so that is how well such a value is known.
    const auto with_falls = [&](std::vector<Vector> curvatures) {
        for (std::size_t index = 0; index < falls.size(); ++index) {
            curvatures[index][index] += falls[index] * falls[index];
        }
        return curvatures;
    };
    Eigen::MatrixXd inverse;
    const bool measured = unless_halted([&] {
        const Score score = problem.gradient(optimum, Accuracy::exact, pulse);
        std::vector<std::size_t> inside;
        for (const std::size_t index : indices) {
            if (uncertainty.status[index] == ParameterStatus::on_bound) {
                const double inward = optimum[index] < table[index].bound.middle() ? 1 : -1;
                falls[index] =
                    score.failed()
                        ? 0
                        : std::max(0.0, -inward * score.derivatives[index] * problem.log_scale());
            } else {
                inside.push_back(index);
            }
        }
        for (const std::size_t index : at_walls(problem, optimum, score, inside, scales, pulse)) {
            uncertainty.status[index] = ParameterStatus::on_bound;
            std::erase(indices, index);
        }
        if (curvature == Curvature::fisher) {
            return;
        }
        const bool forward = curvature == Curvature::forward;
        if (forward) {
            // A direction that no star feels has no information at all, but differences have noise.
            invert_constrained(with_falls(problem.objective().information(optimum, score, pulse)),
                               indices, widths, pulse);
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
        inverse = invert_constrained(with_falls(rows), confined, widths, pulse);
        indices = std::move(confined);
    });
    if (!measured && curvature == Curvature::central) {
        return uncertainty;
    }
    if (!measured || curvature == Curvature::fisher) {
        // The scales have needed the Fisher matrix already, so it costs next to nothing.
        inverse =
            invert_constrained(with_falls(problem.objective().information(optimum, {}, [] {})),
                               indices, widths, [] {});
    }

    std::ranges::replace(uncertainty.status, ParameterStatus::unmeasured,
                         ParameterStatus::unconstrained);
    for (Eigen::Index row = 0; row < inverse.rows(); ++row) {
        const std::size_t a = indices[row];
        if (uncertainty.status[a] == ParameterStatus::on_bound) {
            uncertainty.limits[a] =
                limit_of(table[a], optimum[a], falls[a], inverse(row, row) * widths[a] * widths[a]);
        } else {
            uncertainty.status[a] = ParameterStatus::fitted;
        }
        for (Eigen::Index column = 0; column < inverse.cols(); ++column) {
            const std::size_t b = indices[column];
            uncertainty.covariance[a][b] = inverse(row, column) * (widths[a] * widths[b]);
        }
    }
    return uncertainty;
}

}  // namespace mws
