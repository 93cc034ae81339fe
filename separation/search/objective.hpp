// All that a search knows of what it fits, beside the table of parameters.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "common/pulse.hpp"
#include "common/random.hpp"
#include "separation/fit/search_state.hpp"
#include "separation/likelihood/likelihood.hpp"

namespace mws {

struct Score {
    /// (ln L + ln prior) / log_scale. It is failed_likelihood, or else above that.
    double value = failed_likelihood;
    /// Of `value`, by each row of the table.
    Vector derivatives;
    /// Why the value is failed_likelihood.
    std::string failure;
    /// Whatever the objective wants to have back in `objection`.
    Vector evidence;
    /// The priors' part of `value`.
    double log_prior = 0;
    /// As Gradient::plan.
    KeptPlan plan;

    [[nodiscard]] double search_likelihood() const { return value - log_prior; }
    [[nodiscard]] bool failed() const { return !(value > failed_likelihood); }
};

/// What a vector is wanted as. An objective may be stricter with an optimum, and more lenient with
/// the claim of another host, which rounds otherwise.
enum class Admission { step, optimum, claim };

/// A search is content with rough values until its last polish.
enum class Accuracy { rough, exact };

/// Threads may call it at once. It should call `pulse` during any work that is not brief.
class Objective {
public:
    virtual ~Objective() = default;

    [[nodiscard]] virtual double log_scale() const = 0;
    /// `last` is the plan of the climb's last score, or empty.
    [[nodiscard]] virtual Score gradient(const Vector& vector, Accuracy accuracy,
                                         const Pulse& pulse, const KeptPlan& last) const = 0;
    /// A plan that gives the differences from that score's vector, for small changes of the table's
    /// component with that number. It may leave out all terms that stay the same.
    [[nodiscard]] virtual KeptPlan plan_of_differences(const Score& score,
                                                       std::size_t /*component*/) const {
        return score.plan;
    }
    /// They need no derivatives.
    [[nodiscard]] virtual std::vector<Score> values(std::span<const Vector> vectors,
                                                    Accuracy accuracy,
                                                    const Pulse& pulse) const = 0;
    /// Why a vector with a good score is not admissible; empty if it is.
    [[nodiscard]] virtual std::string objection(const Vector& /*vector*/, const Score& /*score*/,
                                                Admission /*admission*/,
                                                const Pulse& /*pulse*/) const {
        return "";
    }
    /// A rough Fisher matrix of ln L, by rows; empty if it cannot be had cheaply.
    [[nodiscard]] virtual std::vector<Vector> information(const Vector& /*vector*/,
                                                          const Score& /*score*/,
                                                          const Pulse& /*pulse*/) const {
        return {};
    }
    /// Variants of one replaceable component, where the vector explains the data worst; none if it
    /// has no idea.
    [[nodiscard]] virtual std::vector<Vector> suggestions(const Vector& /*vector*/,
                                                          Random& /*random*/,
                                                          const Pulse& /*pulse*/) const {
        return {};
    }
    /// Other values for that component which the data can hardly tell from `values`; or none.
    [[nodiscard]] virtual Vector twin(std::size_t /*component*/,
                                      std::span<const double> /*values*/) const {
        return {};
    }
    /// Values for that component from which a polish may reach a rival of the optimum `values`.
    [[nodiscard]] virtual std::vector<Vector> other_starts(std::size_t component,
                                                           std::span<const double> values) const {
        const Vector own = twin(component, values);
        return own.empty() ? std::vector<Vector>() : std::vector<Vector>{own};
    }
};

}  // namespace mws
