#include "separation/fit/objective.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <utility>

namespace mws {

Objective::Objective(const Evaluator& evaluator, Bounds bounds)
    : evaluator_(evaluator), bounds_(std::move(bounds)) {
    for (std::size_t index = 0; index < bounds_.size(); ++index) {
        if (bounds_[index].free()) {
            free_values_.push_back(index);
        }
    }
    if (model().areas.size() > 1) {
        Model uncut = model();
        uncut.areas.resize(1);
        const std::array<Star, 1> star{{{.l = 0, .b = 90, .r = 10}}};
        uncut_.emplace(std::move(uncut), star, EvaluatorSettings{.cpu = evaluator.settings().cpu});
    }
}

double Objective::log_scale() const {
    return static_cast<double>(evaluator_.star_count()) * std::numbers::ln10;
}

bool Objective::jumps_with(std::size_t index) const {
    return model().newbg && index < background_values && bounds_[index].free();
}

Gradient Objective::gradient(const Vector& vector, double tolerance) const {
    Gradient gradient = evaluator_.gradient(vector, tolerance);
    for (std::size_t index = 0; index < background_values; ++index) {
        if (!jumps_with(index) || gradient.result.failed()) {
            continue;
        }
        const double step = jump_step * vector[index];
        std::array<Vector, 2> sides{vector, vector};
        sides[0][index] -= step;
        sides[1][index] += step;
        const std::vector<Result> results = evaluator_.evaluate_many(sides, {false, tolerance});
        if (step != 0 && !results[0].failed() && !results[1].failed()) {
            gradient.derivatives[index] =
                (results[1].search_likelihood - results[0].search_likelihood) / (2 * step);
        }
    }
    return gradient;
}

std::vector<double> Objective::visibilities(const Vector& vector, const Result& result) const {
    std::vector<double> streams(model().streams.size(), 1);
    if (uncut_) {
        const Vector whole = uncut_->evaluate(vector, {false, search_tolerance}).integrals;
        const double background = result.integrals[0] / whole[0];
        for (std::size_t stream = 0; stream < streams.size(); ++stream) {
            streams[stream] = result.integrals[stream + 1] / whole[stream + 1] / background;
        }
    }
    return streams;
}

bool Objective::admits(const Vector& vector, const Result& result, double least) const {
    if (result.failed()) {
        return false;
    }
    const std::vector<double> visible = visibilities(vector, result);
    for (std::size_t stream = 0; stream < visible.size(); ++stream) {
        const auto shape =
            std::span(bounds_).subspan(stream_offset(stream) + slot::mu, stream_values - slot::mu);
        if (!(visible[stream] >= least) && std::ranges::any_of(shape, &Bound::free)) {
            return false;
        }
    }
    return true;
}

}  // namespace mws
