#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <utility>

#include "separation/search/ascent.hpp"

namespace mws {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

// The damping is in units of the stiffness.
constexpr double first_damping = 0.1;
constexpr double least_damping = 1e-9;
/// Below this a step's promise is about all that is left to gain.
constexpr double calm_damping = 0.01;
/// The Fisher matrix is renewed only after such a gain.
constexpr double gain_to_renew = 3;

/// With more, it costs too much to solve again for each one that reaches an edge.
constexpr Eigen::Index few_values = 40;

/// The step to the top of a parabola, with the values that would leave the box held at its edges.
VectorXd bounded_step(MatrixXd curvature, VectorXd slopes, const VectorXd& lowest,
                      const VectorXd& highest, const Ascent& ascent) {
    const auto hold = [&](Eigen::Index at, double step) {
        slopes -= step * curvature.col(at);
        curvature.row(at).setZero();
        curvature.col(at).setZero();
        curvature(at, at) = 1;
        slopes[at] = step;
    };
    for (Eigen::Index at = 0; at < slopes.size(); ++at) {
        if ((slopes[at] < 0 ? -lowest[at] : highest[at]) <= 0) {
            hold(at, 0);
        }
    }
    for (;;) {
        ascent.pulse();
        const VectorXd step = curvature.ldlt().solve(slopes);
        VectorXd inside = step.cwiseMax(lowest).cwiseMin(highest);
        Eigen::Index worst = 0;
        if (!((step - inside).cwiseAbs().maxCoeff(&worst) > 0)) {
            return inside;
        }
        for (Eigen::Index at = 0; at < step.size(); ++at) {
            if (at == worst || (step.size() > few_values && step[at] != inside[at])) {
                hold(at, inside[at]);
            }
        }
    }
}

/// BFGS, with Powell's damping, which keeps the curvature positive.
void learn(MatrixXd& curvature, const VectorXd& step, VectorXd fall) {
    const VectorXd expected = curvature.lazyProduct(step);
    const double bend = step.dot(expected);
    if (!(bend > 0)) {
        return;
    }
    if (const double seen = step.dot(fall); seen < 0.2 * bend) {
        const double trust = 0.8 * bend / (bend - seen);
        fall = trust * fall + (1 - trust) * expected;
    }
    curvature += fall.lazyProduct(fall.transpose()) / step.dot(fall) -
                 expected.lazyProduct(expected.transpose()) / bend;
}

}  // namespace

bool ascend_by_scoring(Ascent& ascent) {
    const auto& start = ascent.visit(VectorXd::Zero(ascent.lowest().size()));
    MatrixXd curvature = start ? ascent.information(*start) : MatrixXd();
    if (!start || curvature.size() == 0) {
        return false;
    }
    const PolishGoal& goal = ascent.goal();
    Ascent::Point here = *start;
    double damping = first_damping;
    double renewed_at = here.height;
    for (int steps = 0; !ascent.finished(goal.accuracy == Accuracy::exact ? 10 : 6);) {
        const VectorXd stiffness = ascent.stiffness(here);
        MatrixXd damped = curvature;
        damped.diagonal() += damping * stiffness;
        const VectorXd step = bounded_step(
            damped, here.slopes, (ascent.lowest() - here.position).cwiseMax(-ascent.strides()),
            (ascent.highest() - here.position).cwiseMin(ascent.strides()), ascent);
        const double promised = step.dot(here.slopes - curvature.lazyProduct(step) / 2);
        const double wanted =
            std::max(goal.least_gain / 3, (ascent.height_of(goal.worthwhile) - here.height) / 30);
        if (!step.allFinite() || (damping < calm_damping && promised >= 0 && promised < wanted)) {
            break;
        }
        const auto& there = ascent.visit(here.position + step);
        const double kept = there ? (there->height - here.height) / std::abs(promised) : -1;
        if (there && kept > -1) {
            learn(curvature, step, here.slopes - there->slopes);
        }
        if (!there || !(kept > 0)) {
            // At least as much as would halve the step.
            damping = std::max(4 * damping, step.dot(damped.lazyProduct(step)) /
                                                step.dot(stiffness.cwiseProduct(step)));
            continue;
        }
        damping = std::max(least_damping, damping * (kept > 0.6 ? 0.2 : 1) * (kept < 0.25 ? 2 : 1));
        here = *there;
        if (++steps >= goal.steps_to_renew && here.height - renewed_at > gain_to_renew) {
            if (MatrixXd fresh = ascent.information(here); fresh.size() > 0) {
                curvature = std::move(fresh);
            }
            steps = 0;
            renewed_at = here.height;
        }
    }
    return true;
}

}  // namespace mws
