// A survey as a problem for the search's polish.
#pragma once

#include <cstdint>

#include "separation/likelihood/survey/evaluator.hpp"
#include "separation/model/parameters/values.hpp"
#include "separation/search/polish.hpp"

namespace mws::survey {

/// The evaluator's survey with its priors, about its own values. For one thread.
class Posterior final : private Objective {
public:
    /// `rough` is as for Evaluator::information.
    Posterior(Evaluator evaluator, bool rough, const Pulse& pulse);
    Posterior(const Posterior&) = delete;
    Posterior& operator=(const Posterior&) = delete;

    [[nodiscard]] const Problem& problem() const { return problem_; }

private:
    [[nodiscard]] ParameterTable scaled_table(const Pulse& pulse) const;

    [[nodiscard]] double log_scale() const override { return evaluator_.log_scale(); }
    [[nodiscard]] Score gradient(const Vector& vector, Accuracy accuracy,
                                 const Pulse& pulse) const override;
    [[nodiscard]] std::vector<Score> values(std::span<const Vector> vectors, Accuracy accuracy,
                                            const Pulse& pulse) const override;
    [[nodiscard]] std::string objection(const Vector& /*vector*/, const Score& /*score*/,
                                        Admission /*admission*/,
                                        const Pulse& /*pulse*/) const override {
        return "";
    }
    [[nodiscard]] std::vector<Vector> information(const Vector& vector, const Score& score,
                                                  const Pulse& pulse) const override;

    Evaluator evaluator_;
    bool rough_;
    Priors priors_;
    /// A start that is too narrow has had its warning, and may stay so.
    bool starts_resolved_;
    /// The last one, which the scales and the first step both want.
    mutable Vector informed_at_;
    mutable std::vector<Vector> information_;
    Problem problem_;
};

struct Climbed {
    Survey model;
    /// Without the priors.
    double log_likelihood = 0;
    double bic = 0;
    /// Of the last whole polish, in ln L with the priors.
    double gain = 0;
    std::uint64_t evaluations = 0;
};

std::size_t free_count(const Survey& survey);

/// Scores the model as it is. Throws InputError if it cannot be.
Climbed standing(const Evaluator& evaluator, Survey model);

/// Until a whole polish gains less than `least_gain`, or the pulse halts it.
Climbed climb(const Evaluator& evaluator, Survey model, std::uint64_t max_evaluations,
              double least_gain, const Pulse& pulse);

}  // namespace mws::survey
