#include "separation/search/ascent.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "separation/search/symmetry.hpp"

namespace mws {
namespace {

/// A polish is given up if it would need more windows than this at its present pace.
constexpr double windows_of_hope = 4;
/// Correlated values move further than their scales. Three times this overshoots.
constexpr double step_stretch = 2;
/// With longer ones, a badly placed component loses its weight before it can move.
constexpr double natural_stride = 0.5;
constexpr double strides_across = 7;

}  // namespace

Ascent::Ascent(const Problem& problem, Vector start, const PolishGoal& goal, const Pulse& pulse)
    : problem_(problem),
      goal_(goal),
      pulse_(pulse),
      start_(std::move(start)),
      lowest_(problem.free_rows().size()),
      highest_(problem.free_rows().size()),
      strides_(problem.free_rows().size()) {
    const Vector steps = problem.scales(start_);
    for (const std::size_t index : problem.free_rows()) {
        const Parameter& row = problem.table()[index];
        const Axis axis{index, row.warp, row.warp.coordinate(start_[index]),
                        step_stretch * steps[index] / row.warp.slope(start_[index])};
        const auto edge = [&](double bound, double side) {
            return row.wraps ? side * std::numeric_limits<double>::infinity()
                             : (axis.warp.coordinate(bound) - axis.origin) / axis.unit;
        };
        lowest_[std::ssize(axes_)] = edge(row.bound.min, -1);
        highest_[std::ssize(axes_)] = edge(row.bound.max, 1);
        // These roles are logarithms and angles.
        const bool natural = row.role != Role::plain && row.role != Role::place;
        strides_[std::ssize(axes_)] =
            row.stride > 0 ? row.stride / axis.unit
            : natural      ? natural_stride / axis.unit
                           : (edge(row.bound.max, 1) - edge(row.bound.min, -1)) / strides_across;
        axes_.push_back(axis);
    }
}

Vector Ascent::vector_at(const Eigen::VectorXd& position) const {
    Vector vector = start_;
    for (Eigen::Index at = 0; const Axis& axis : axes_) {
        const Parameter& row = problem_.table()[axis.index];
        const double value = axis.warp.value(axis.origin + axis.unit * position[at++]);
        vector[axis.index] = row.wraps ? value : std::clamp(value, row.bound.min, row.bound.max);
    }
    return vector;
}

Eigen::VectorXd Ascent::rates_at(const Vector& vector) const {
    Eigen::VectorXd rates(axes_.size());
    for (Eigen::Index at = 0; const Axis& axis : axes_) {
        rates[at++] = axis.warp.slope(vector[axis.index]) * axis.unit;
    }
    return rates;
}

double Ascent::height_of(double search_likelihood) const {
    return problem_.log_scale() * search_likelihood;
}

const std::optional<Ascent::Point>& Ascent::visit(const Eigen::VectorXd& position) {
    if (Vector vector = vector_at(position); vector != last_vector_) {
        Score score = problem_.gradient(vector, goal_.accuracy, pulse_, plan_);
        plan_ = score.plan ? score.plan : plan_;
        last_.reset();
        if (problem_.objection(vector, score, Admission::step, pulse_).empty()) {
            outcome_.first_value = outcome_.best.usable() ? outcome_.first_value : score.value;
            if (score.value > outcome_.best.search_likelihood) {
                outcome_.best = {with_canonical_axes(vector, problem_.table()), score.value};
                outcome_.score = score;
            }
            Eigen::VectorXd slopes = rates_at(vector);
            for (Eigen::Index at = 0; const Axis& axis : axes_) {
                slopes[at++] *= height_of(score.derivatives[axis.index]);
            }
            const double height = height_of(score.value);
            last_ = {position, vector, std::move(score), height, std::move(slopes)};
        }
        last_vector_ = std::move(vector);
        ++outcome_.evaluations;
    }
    bests_.push_back(outcome_.best.search_likelihood);
    return last_;
}

bool Ascent::finished(std::size_t window) const {
    if (outcome_.evaluations >= goal_.max_evaluations ||
        (outcome_.evaluations > 0 && !outcome_.best.usable())) {
        return true;
    }
    if (bests_.size() <= window) {
        return false;
    }
    const double gain = bests_.back() - bests_[bests_.size() - 1 - window];
    return height_of(gain) < goal_.least_gain ||
           bests_.back() + windows_of_hope * gain < goal_.worthwhile;
}

Eigen::MatrixXd Ascent::information(const Point& point) const {
    const std::vector<Vector> rows =
        problem_.objective().information(point.vector, point.score, pulse_);
    const Eigen::VectorXd rates = rates_at(point.vector);
    const Eigen::Index size = rows.empty() ? 0 : rates.size();
    return Eigen::MatrixXd::NullaryExpr(size, size, [&](Eigen::Index one, Eigen::Index other) {
        return rows[axes_[one].index][axes_[other].index] * rates[one] * rates[other];
    });
}

Eigen::VectorXd Ascent::stiffness(const Point& point) const {
    const Vector scales = problem_.scales(point.vector);
    Eigen::VectorXd rates = rates_at(point.vector);
    for (Eigen::Index at = 0; const Axis& axis : axes_) {
        rates[at++] /= scales[axis.index];
    }
    return rates.cwiseAbs2();
}

}  // namespace mws
