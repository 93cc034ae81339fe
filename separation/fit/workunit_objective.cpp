#include "separation/fit/workunit_objective.hpp"

#include <algorithm>
#include <array>
#include <numbers>
#include <utility>

namespace mws {
namespace {

double tolerance_of(Accuracy accuracy) {
    return accuracy == Accuracy::rough ? 1e-6 : exact_tolerance;
}

Score score_of(Result result, Vector derivatives = {}) {
    return {result.search_likelihood, std::move(derivatives), std::move(result.warning),
            std::move(result.integrals)};
}

}  // namespace

WorkunitObjective::WorkunitObjective(const Evaluator& evaluator, const ParameterTable& table)
    : evaluator_(evaluator) {
    for (const ComponentRows& component : components_of(table)) {
        if (component.find(Role::weight)) {
            movable_.push_back(std::ranges::any_of(component.of(table), [](const Parameter& row) {
                return row.free && row.role != Role::weight;
            }));
        }
    }
    if (evaluator.model().areas.size() > 1) {
        Model uncut = evaluator.model();
        uncut.areas.resize(1);
        const std::array<Star, 1> star{{{.l = 0, .b = 90, .r = 10}}};
        uncut_.emplace(std::move(uncut), star, EvaluatorSettings{.cpu = evaluator.settings().cpu});
    }
}

double WorkunitObjective::log_scale() const {
    return static_cast<double>(evaluator_.star_count()) * std::numbers::ln10;
}

Score WorkunitObjective::gradient(const Vector& vector, Accuracy accuracy,
                                  const Pulse& pulse) const {
    Gradient gradient = evaluator_.watched(pulse).gradient(vector, tolerance_of(accuracy));
    return score_of(std::move(gradient.result), std::move(gradient.derivatives));
}

std::vector<Score> WorkunitObjective::values(std::span<const Vector> vectors, Accuracy accuracy,
                                             const Pulse& pulse) const {
    std::vector<Score> scores;
    for (Result& result :
         evaluator_.watched(pulse).evaluate_many(vectors, {false, tolerance_of(accuracy)})) {
        scores.push_back(score_of(std::move(result)));
    }
    return scores;
}

std::vector<double> WorkunitObjective::visibilities(const Vector& vector, const Vector& integrals,
                                                    const Pulse& pulse) const {
    std::vector<double> streams(movable_.size(), 1);
    if (uncut_) {
        const Vector whole = uncut_->watched(pulse)
                                 .evaluate(vector, {false, tolerance_of(Accuracy::rough)})
                                 .integrals;
        const double background = integrals[0] / whole[0];
        for (std::size_t stream = 0; stream < streams.size(); ++stream) {
            streams[stream] = integrals[stream + 1] / whole[stream + 1] / background;
        }
    }
    return streams;
}

bool WorkunitObjective::hides_stream(const Vector& vector, const Score& score, double least,
                                     const Pulse& pulse) const {
    const std::vector<double> visible = visibilities(vector, score.evidence, pulse);
    for (std::size_t stream = 0; stream < visible.size(); ++stream) {
        if (movable_[stream] && !(visible[stream] >= least)) {
            return true;
        }
    }
    return false;
}

std::string WorkunitObjective::objection(const Vector& vector, const Score& score,
                                         Admission admission, const Pulse& pulse) const {
    const double least = admission == Admission::step ? visibility::wall : visibility::kept;
    return hides_stream(vector, score, least, pulse) ? "a stream lies almost wholly inside a cut"
                                                     : "";
}

}  // namespace mws
