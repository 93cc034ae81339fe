#include "separation/search/polish.hpp"

#include <algorithm>
#include <utility>

#include "separation/search/ascent.hpp"

namespace mws {

Polished polish(const Problem& problem, const Vector& start, const PolishGoal& goal,
                const Pulse& pulse) {
    Ascent ascent(problem, start, goal, pulse);
    unless_halted([&] {
        if (!ascent.finished(1) && !ascend_by_scoring(ascent)) {
            ascend_by_slsqp(ascent);
        }
    });
    return ascent.outcome();
}

Climbed climb(const ProblemAt& problem_at, Climbed climbed, const ClimbGoal& goal,
              std::uint64_t budget, const Pulse& pulse) {
    unless_halted([&] {
        for (std::uint64_t polishes = 0;
             polishes < goal.max_polishes && climbed.evaluations < budget && !climbed.settled;
             ++polishes) {
            const Problem problem = problem_at(climbed.vector);
            PolishGoal own = goal.polish;
            own.max_evaluations = std::min(own.max_evaluations, budget - climbed.evaluations);
            Polished outcome = polish(problem, climbed.vector, own, pulse);
            climbed.evaluations += outcome.evaluations;
            if (!outcome.best.usable()) {
                return;
            }
            // Another plan may score the same vector a little otherwise, so a polish is judged
            // alone.
            const double gain = (outcome.score.value - outcome.first_value) * problem.log_scale();
            climbed.vector = std::move(outcome.best.vector);
            climbed.score = std::move(outcome.score);
            pulse();
            // A polish that the budget cut short does not show what more would gain.
            climbed.settled = climbed.evaluations < budget && gain < goal.settled_gain;
        }
    });
    return climbed;
}

}  // namespace mws
