#include "separation/workunit/fit/workunit_objective.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <utility>

#include "separation/model/coordinates.hpp"
#include "separation/workunit/model/schema.hpp"

namespace mws {
namespace {

/// The error allowed to a rough score: in ln L on the lattice, and otherwise in search_likelihood.
/// The lattice mostly errs by a few tenths, and alike for vectors near each other.
constexpr double rough_nats = 8;
constexpr double rough_tolerance = 1e-6;
constexpr double loosest_tolerance = 2e-4;

Vector values_of(const Stream& stream) {
    Vector values;
    for (const ValueSlot<Stream>& field : stream_fields()) {
        values.push_back(stream.*field.member);
    }
    return values;
}

Score score_of(Result result) {
    return {result.search_likelihood, {}, std::move(result.warning), std::move(result.integrals)};
}

}  // namespace

WorkunitObjective::WorkunitObjective(const Evaluator& evaluator, std::span<const Star> stars,
                                     const ParameterTable& table)
    : evaluator_(evaluator), finder_(evaluator, stars) {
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

double WorkunitObjective::log_scale() const { return evaluator_.log_scale(); }

double WorkunitObjective::tolerance_of(Accuracy accuracy) const {
    if (accuracy == Accuracy::exact) {
        return exact_tolerance;
    }
    return evaluator_.has_lattice() ? std::min(rough_nats / log_scale(), loosest_tolerance)
                                    : rough_tolerance;
}

std::vector<Vector> WorkunitObjective::information(const Vector& vector, const Score& score,
                                                   const Pulse& pulse) const {
    return evaluator_.watched(pulse).information(vector, score.evidence, score.plan);
}

std::vector<Vector> WorkunitObjective::suggestions(const Vector& vector, Random& random,
                                                   const Pulse& pulse) const {
    std::vector<Vector> made;
    // Without a lattice the stars are so few that random streams cost less.
    if (evaluator_.has_lattice()) {
        std::ranges::transform(finder_.suggestions(vector, random, pulse), std::back_inserter(made),
                               [](const Stream& stream) { return values_of(stream); });
    }
    return made;
}

Vector WorkunitObjective::twin(std::size_t component, std::span<const double> values) const {
    if (component == 0) {
        return {};
    }
    Stream stream;
    for (std::size_t at = 0; at < values.size(); ++at) {
        stream.*stream_fields()[at].member = values[at];
    }
    const Vec3 pole = stripe_direction(stripe_frame(evaluator_.model().wedge), 0, 90);
    const Vec3 axis{std::sin(stream.theta) * std::cos(stream.phi),
                    std::sin(stream.theta) * std::sin(stream.phi), std::cos(stream.theta)};
    point_along(stream, reflected(axis, pole));
    return values_of(stream);
}

Score WorkunitObjective::gradient(const Vector& vector, Accuracy accuracy, const Pulse& pulse,
                                  const KeptPlan& last) const {
    Gradient gradient = evaluator_.watched(pulse).gradient(vector, tolerance_of(accuracy), last);
    Score score = score_of(std::move(gradient.result));
    score.derivatives = std::move(gradient.derivatives);
    score.plan = std::move(gradient.plan);
    return score;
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

std::string WorkunitObjective::objection(const Vector& vector, const Score& score,
                                         Admission admission, const Pulse& pulse) const {
    // A vector at the wall may be just behind it on another host.
    const double least = admission == Admission::optimum ? visibility::kept
                         : admission == Admission::step  ? visibility::wall
                                                         : 0.98 * visibility::wall;
    const std::vector<double> visible = visibilities(vector, score.evidence, pulse);
    for (std::size_t stream = 0; stream < visible.size(); ++stream) {
        if (movable_[stream] && !(visible[stream] >= least)) {
            return "a stream lies almost wholly inside a cut";
        }
    }
    return "";
}

}  // namespace mws
