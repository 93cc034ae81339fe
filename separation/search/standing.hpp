// A survey's model at its optimum, and the changes that are measured against it.
#pragma once

#include <limits>

#include "common/lazy.hpp"
#include "separation/search/evidence.hpp"
#include "separation/search/polish.hpp"

namespace mws::survey {

/// A model after a climb.
struct Outcome {
    Survey model;
    /// How much higher its log evidence is than a Standing's.
    double evidence = -std::numeric_limits<double>::infinity();
    /// The same for its ln L.
    double gain = 0;
    double search_likelihood = failed_likelihood;
    std::uint64_t evaluations = 0;
};

/// Climbs from the model, and adapts its clumps and smoothness. It leaves out the evidence and the
/// gain.
Outcome settled(const Evaluator& stars, const Evidence& evidence, Survey model, KeptPlan near,
                std::uint64_t budget, const Pulse& pulse);

/// It follows from the model alone, so a resumed search has the same. Threads may use it at once.
class Standing {
public:
    /// The evidence must outlive it. Throws InputError if the model cannot be scored.
    Standing(const Evaluator& stars, const Evidence& evidence, Survey model, const Pulse& pulse);

    [[nodiscard]] const Survey& model() const { return evaluator_.survey(); }
    /// Each component's stars.
    [[nodiscard]] const Vector& expected() const { return expected_; }
    /// What another model of these stars can start from.
    [[nodiscard]] const KeptPlan& near() const { return near_; }

    /// Polishes the last component of `other`, which stands in place of those that it lacks or
    /// whose name it has. It gives up if the evidence cannot rise by `worthwhile`.
    [[nodiscard]] Outcome tried(const Survey& other, double worthwhile, std::uint64_t budget,
                                const Pulse& pulse) const;

    /// Climbs with all of `other`, and chooses its clumps anew. A trial holds the clumps, and so
    /// undervalues a component that they have been made strong enough to take up.
    [[nodiscard]] Outcome refitted(const Survey& other, std::uint64_t budget,
                                   const Pulse& pulse) const;

    /// The model without each of those components in turn. The others are polished, unless it has
    /// too few stars to move them.
    [[nodiscard]] std::vector<Outcome> without(std::span<const std::size_t> components,
                                               std::uint64_t budget, const Pulse& pulse) const;

private:
    /// The model for a trial of what it has beside the first `staying` components of `other`.
    [[nodiscard]] Evaluator trial_of_the_rest(const Survey& other, std::size_t staying,
                                              const Pulse& pulse) const;
    /// At a trial's own values. What stays has the same Occam cost in both of two trials.
    [[nodiscard]] double evidence_of(const Evaluator& trial, const Gradient& gradient) const;
    /// Adds that and its ln L to the outcome's, with a sign.
    void add_whole(double sign, const Evaluator& trial, Outcome& outcome) const;

    Evaluator evaluator_;
    const Evidence& evidence_;
    KeptPlan near_;
    /// By component.
    Vector expected_;
    Lazy<double> log_likelihood_;
};

}  // namespace mws::survey
