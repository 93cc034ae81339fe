// Laplace's evidence for a survey's model, and what it chooses: the clumps and the tracks'
// smoothness. docs/evidence.md states the priors.
#pragma once

#include "common/linear_algebra.hpp"
#include "separation/likelihood/survey/evaluator.hpp"
#include "separation/model/survey/kind.hpp"

namespace mws::survey {

/// For the models that a fit of one survey meets. They have its components, or some of them, and
/// any that a search has added.
class Evidence {
public:
    explicit Evidence(Evaluator start) : start_(std::move(start)) {}

    /// The model is at its optimum, where ln L and the priors' logarithm are as given.
    /// `information` is the Fisher matrix of ln L, of which only the free values count.
    [[nodiscard]] double of(const Survey& model, double log_likelihood,
                            const Matrix& information) const;

    /// The model with the clumps that a fit begins with.
    [[nodiscard]] Survey first_guess(Survey model) const;

    /// Whether a fit chooses any of its clumps or smoothness.
    [[nodiscard]] bool has_choices(const Survey& model) const;
    /// The evaluator's survey is at its optimum. Returns it with likelier clumps and smoothness,
    /// unless those promise less than `least_gain`.
    [[nodiscard]] std::optional<Survey> adapted(const Evaluator& fitted, double least_gain) const;

private:
    [[nodiscard]] const Component* given(const Component& component) const;
    [[nodiscard]] bool chooses(const Component& component, const Quantity& quantity) const;
    [[nodiscard]] bool chooses_clumps(const Survey& model) const;
    [[nodiscard]] bool chooses_smoothness(const Survey& model) const;
    /// By row, the curvature of the broad priors that stand for the values' ranges.
    [[nodiscard]] Vector ranges(const Survey& model) const;
    /// Minus the logarithm of the prior of what is no value: the kind, the place and the
    /// smoothness.
    [[nodiscard]] double price(const Component& component) const;
    /// What the evidence would be after a climb, if ln L were a parabola.
    [[nodiscard]] double summit(const Evaluator& evaluator) const;
    [[nodiscard]] double adapt_smoothness(Survey& model, const Evaluator& fitted) const;
    [[nodiscard]] double adapt_clumps(Survey& model, const Evaluator& fitted) const;

    Evaluator start_;
};

}  // namespace mws::survey
