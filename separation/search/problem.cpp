#include "separation/search/problem.hpp"

#include <array>
#include <utility>

namespace mws {

double bic_of(double log_likelihood, std::size_t free_values, std::size_t stars) {
    return static_cast<double>(free_values) * std::log(static_cast<double>(stars)) -
           2 * log_likelihood;
}

Problem::Problem(ParameterTable table, const Objective& objective, const SearchResources& resources)
    : table_(std::move(table)), objective_(objective), resources_(resources) {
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

void Problem::add_priors(const Vector& vector, Score& score) const {
    for (const std::size_t index : free_rows_) {
        if (const auto& prior = table_[index].prior; prior && !score.failed()) {
            const double sigmas = (vector[index] - prior->mean) / prior->sigma;
            score.value -= sigmas * sigmas / 2 / log_scale();
            if (!score.derivatives.empty()) {
                score.derivatives[index] -= sigmas / prior->sigma / log_scale();
            }
        }
    }
}

std::vector<Score> Problem::values(std::span<const Vector> vectors, Accuracy accuracy,
                                   const Pulse& pulse) const {
    pulse();
    std::vector<Score> scores = objective_.values(vectors, accuracy, pulse);
    for (std::size_t at = 0; at < scores.size(); ++at) {
        add_priors(vectors[at], scores[at]);
    }
    return scores;
}

Score Problem::gradient(const Vector& vector, Accuracy accuracy, const Pulse& pulse) const {
    pulse();
    Score score = objective_.gradient(vector, accuracy, pulse);
    add_priors(vector, score);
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

std::vector<Vector> Problem::information(const Vector& vector, const Score& score,
                                         const Pulse& pulse) const {
    std::vector<Vector> rows = objective_.information(vector, score, pulse);
    for (std::size_t index = 0; index < rows.size(); ++index) {
        if (const auto& prior = table_[index].prior) {
            rows[index][index] += 1 / (prior->sigma * prior->sigma);
        }
    }
    return rows;
}

std::string Problem::objection(const Vector& vector, const Score& score, Admission admission,
                               const Pulse& pulse) const {
    if (score.failed()) {
        return score.failure.empty() ? "it cannot be scored" : score.failure;
    }
    return objective_.objection(vector, score, admission, pulse);
}

}  // namespace mws
