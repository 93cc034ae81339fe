#include "separation/search/survey_climb.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace mws::survey {
namespace {

/// The scales grow stale as the values move, so a long climb is several polishes.
constexpr std::uint64_t longest_polish = 60;

/// A Fisher matrix costs about as many gradients.
constexpr int steps_to_renew = 5;

}  // namespace

Posterior::Posterior(Evaluator evaluator, bool rough, const Pulse& pulse)
    : evaluator_(std::move(evaluator)),
      rough_(rough),
      priors_(evaluator_.survey()),
      starts_resolved_(!evaluator_.unresolved(vector_of(evaluator_.survey()))),
      problem_(scaled_table(pulse), *this, {evaluator_.cpu().pool()}) {}

ParameterTable Posterior::scaled_table(const Pulse& pulse) const {
    ParameterTable table = parameter_table(evaluator_.survey());
    const std::vector<Vector> rows =
        Posterior::information(column(table, &Parameter::value), {}, pulse);
    for (std::size_t index = 0; Parameter & row : table) {
        // What the stars hardly feel is damped as if they confined it to a stride.
        const double stride = row.stride * row.warp.slope(row.value);
        row.scale = [scale = 1 / std::sqrt(rows[index][index] + 1 / (stride * stride))](
                        const Vector&) { return scale; };
        row.prior.reset();
        ++index;
    }
    return table;
}

Score Posterior::gradient(const Vector& vector, Accuracy /*accuracy*/, const Pulse& pulse) const {
    bool resolved = true;
    Gradient found = evaluator_.watched(pulse).gradient(vector, &resolved);
    if (found.result.failed()) {
        return {.failure = found.result.warning};
    }
    if (!resolved && starts_resolved_) {
        return {.failure = "a component is too narrow"};
    }
    Vector by_prior(vector.size());
    const double log_prior = priors_.log_density(vector, by_prior);
    for (std::size_t row = 0; row < vector.size(); ++row) {
        found.derivatives[row] += by_prior[row] / log_scale();
    }
    return {found.result.search_likelihood + log_prior / log_scale(), std::move(found.derivatives)};
}

std::vector<Score> Posterior::values(std::span<const Vector> vectors, Accuracy accuracy,
                                     const Pulse& pulse) const {
    std::vector<Score> scores(vectors.size());
    std::ranges::transform(vectors, scores.begin(),
                           [&](auto& vector) { return gradient(vector, accuracy, pulse); });
    return scores;
}

std::vector<Vector> Posterior::information(const Vector& vector, const Score& /*score*/,
                                           const Pulse& pulse) const {
    // A warp and its inverse may round the start.
    const auto same = [](double one, double other) {
        return std::abs(one - other) <= 1e-13 * std::abs(one);
    };
    if (!std::ranges::equal(vector, informed_at_, same)) {
        information_ = evaluator_.watched(pulse).information(vector, rough_);
        priors_.add_information(vector, information_);
        informed_at_ = vector;
    }
    return information_;
}

std::size_t free_count(const Survey& survey) {
    return std::ranges::count_if(parameter_table(survey), &Parameter::free);
}

Climbed standing(const Evaluator& evaluator, Survey model) {
    const Result result = evaluator.with_model(model).evaluate(vector_of(model));
    if (result.failed()) {
        throw InputError("the fit cannot start there: " + result.warning);
    }
    const double log_likelihood = result.search_likelihood * evaluator.log_scale();
    const double bic = bic_of(log_likelihood, free_count(model), evaluator.star_count());
    return {std::move(model), log_likelihood, bic};
}

Climbed climb(const Evaluator& evaluator, Survey model, std::uint64_t max_evaluations,
              double least_gain, const Pulse& pulse) {
    const Priors priors(model);
    double height =
        standing(evaluator, model).log_likelihood + priors.log_density(vector_of(model));
    double gain = std::numeric_limits<double>::infinity();
    std::uint64_t evaluations = 0;
    unless_halted([&] {
        while (gain >= least_gain && evaluations < max_evaluations) {
            const Posterior posterior(evaluator.with_model(model), true, pulse);
            const Polished outcome =
                polish(posterior.problem(), vector_of(model),
                       {Accuracy::rough, std::min(longest_polish, max_evaluations - evaluations),
                        least_gain, failed_likelihood, steps_to_renew},
                       pulse);
            evaluations += outcome.evaluations;
            const double reached = outcome.best.search_likelihood * evaluator.log_scale();
            const double rise = reached - std::exchange(height, std::max(height, reached));
            if (rise > 0) {
                model = with_vector(std::move(model), outcome.best.vector);
            }
            pulse();
            // One evaluation shows nothing of what more would gain.
            gain = outcome.evaluations > 1 || evaluations < max_evaluations ? rise : gain;
        }
    });
    Climbed climbed = standing(evaluator, std::move(model));
    climbed.gain = gain;
    climbed.evaluations = evaluations;
    return climbed;
}

}  // namespace mws::survey
