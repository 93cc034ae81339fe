// One polish as an optimiser sees it: ln L over the free values, and the best vector so far.
#pragma once

#include <Eigen/Core>
#include <optional>
#include <vector>

#include "separation/search/polish.hpp"

namespace mws {

/// Positions are warped, 0 at the start, and in units of the scales there.
class Ascent {
public:
    struct Point {
        Eigen::VectorXd position;
        Vector vector;
        Score score;
        /// ln L, and its derivatives by the position.
        double height = 0;
        Eigen::VectorXd slopes;
    };

    Ascent(const Problem& problem, Vector start, const PolishGoal& goal, const Pulse& pulse);

    [[nodiscard]] const Eigen::VectorXd& lowest() const { return lowest_; }
    [[nodiscard]] const Eigen::VectorXd& highest() const { return highest_; }
    /// The longest steps over which a parabola means anything.
    [[nodiscard]] const Eigen::VectorXd& strides() const { return strides_; }
    [[nodiscard]] const PolishGoal& goal() const { return goal_; }
    [[nodiscard]] const Polished& outcome() const { return outcome_; }

    /// Nothing where the objective objects. A position that is asked for twice is scored once.
    const std::optional<Point>& visit(const Eigen::VectorXd& position);
    /// Whether the goal is met or out of reach, by the last `window` visits.
    [[nodiscard]] bool finished(std::size_t window) const;
    [[nodiscard]] double height_of(double search_likelihood) const;

    void pulse() const { pulse_(); }

    /// Objective::information by positions; empty if there is none.
    [[nodiscard]] Eigen::MatrixXd information(const Point& point) const;
    /// The same by the scales alone, which give only its diagonal.
    [[nodiscard]] Eigen::VectorXd stiffness(const Point& point) const;

private:
    struct Axis {
        std::size_t index;
        Warp warp;
        double origin;
        double unit;
    };

    [[nodiscard]] Vector vector_at(const Eigen::VectorXd& position) const;
    /// Of each free value by its position.
    [[nodiscard]] Eigen::VectorXd rates_at(const Vector& vector) const;

    const Problem& problem_;
    const PolishGoal& goal_;
    const Pulse& pulse_;
    Vector start_;
    std::vector<Axis> axes_;
    Eigen::VectorXd lowest_;
    Eigen::VectorXd highest_;
    Eigen::VectorXd strides_;

    KeptPlan plan_;
    Vector last_vector_;
    std::optional<Point> last_;
    /// The best search_likelihood after each visit.
    std::vector<double> bests_;
    Polished outcome_;
};

/// Damped Fisher scoring, and BFGS from there. It returns false, after one visit, if the problem
/// has no information.
bool ascend_by_scoring(Ascent& ascent);
void ascend_by_slsqp(Ascent& ascent);

}  // namespace mws
