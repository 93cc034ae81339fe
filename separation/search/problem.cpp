#include "separation/search/problem.hpp"

#include <array>
#include <utility>

namespace mws {

double bic_of(double log_likelihood, std::size_t free_values, std::size_t stars) {
    return static_cast<double>(free_values) * std::log(static_cast<double>(stars)) -
           2 * log_likelihood;
}

Problem::Problem(ParameterTable table, std::shared_ptr<const Objective> objective,
                 const SearchResources& resources)
    : table_(std::move(table)), objective_(std::move(objective)), resources_(resources) {
    for (std::size_t index = 0; index < table_.size(); ++index) {
        Parameter& row = table_[index];
        if (!row.free) {
            row.bound = {row.value, row.value};
            continue;
        }
        free_rows_.push_back(index);
        if (!(row.warp.slope(row.bound.min) > 0 && row.warp.slope(row.bound.max) > 0)) {
            row.warp = {};
        }
    }
}

Vector Problem::scales(const Vector& vector) const {
    Vector scales;
    for (const Parameter& row : table_) {
        scales.push_back(row.scale ? row.scale(vector) : row.bound.width() / 100);
    }
    return scales;
}

std::vector<Score> Problem::values(std::span<const Vector> vectors, Accuracy accuracy,
                                   const Pulse& pulse) const {
    pulse();
    return objective_->values(vectors, accuracy, pulse);
}

Score Problem::gradient(const Vector& vector, Accuracy accuracy, const Pulse& pulse,
                        const KeptPlan& last) const {
    pulse();
    Score score = objective_->gradient(vector, accuracy, pulse, last);
    for (const std::size_t index : free_rows_) {
        const double step = jump_step * vector[index];
        if (!table_[index].jumps || score.failed() || step == 0) {
            continue;
        }
        std::array<Vector, 2> sides{vector, vector};
        sides[0][index] -= step;
        sides[1][index] += step;
        const std::vector<Score> scores = values(sides, accuracy, pulse);
        if (!scores[0].failed() && !scores[1].failed()) {
            score.derivatives[index] = (scores[1].value - scores[0].value) / (2 * step);
        }
    }
    return score;
}

std::string Problem::objection(const Vector& vector, const Score& score, Admission admission,
                               const Pulse& pulse) const {
    if (score.failed()) {
        return score.failure.empty() ? "it cannot be scored" : score.failure;
    }
    return objective_->objection(vector, score, admission, pulse);
}

}  // namespace mws
