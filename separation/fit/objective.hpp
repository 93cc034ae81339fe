// The likelihood as a search sees it: within bounds, and with no stream hidden in a cut.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "separation/fit/bounds.hpp"
#include "separation/likelihood/evaluator.hpp"

namespace mws {

/// A stream's visibility is the share of its integral that the cuts leave, over the background's.
/// As it falls to 0 the stream's normalisation becomes arbitrary, and stars at a cut's edge or
/// inside it gain without limit.
namespace visibility {
/// No step of a polish goes below this.
inline constexpr double wall = 0.1;
/// A global search drops an optimum below this, since the wall is all that holds it.
inline constexpr double kept = 0.2;
/// The report warns below this.
inline constexpr double doubtful = 0.5;
}  // namespace visibility

/// The tolerance of a search's evaluations, until the last polish.
inline constexpr double search_tolerance = 1e-6;

/// Threads may call it at once.
class Objective {
public:
    Objective(const Evaluator& evaluator, Bounds bounds);

    [[nodiscard]] const Evaluator& evaluator() const { return evaluator_; }
    [[nodiscard]] const Model& model() const { return evaluator_.model(); }
    [[nodiscard]] const Bounds& bounds() const { return bounds_; }
    /// Where the free values stand in a vector.
    [[nodiscard]] const std::vector<std::size_t>& free_values() const { return free_values_; }
    /// The natural log-likelihood over search_likelihood.
    [[nodiscard]] double log_scale() const;

    /// Whether the likelihood jumps with that value, so that only wide steps show its trend.
    [[nodiscard]] bool jumps_with(std::size_t index) const;
    /// As Evaluator::gradient, with the jumps' trend.
    [[nodiscard]] Gradient gradient(const Vector& vector, double tolerance) const;

    /// By stream. `result` is the vector's, and has not failed.
    [[nodiscard]] std::vector<double> visibilities(const Vector& vector,
                                                   const Result& result) const;
    /// Whether `result` is a success in which every stream that can move is at least so visible.
    [[nodiscard]] bool admits(const Vector& vector, const Result& result, double least) const;

private:
    Evaluator evaluator_;
    /// Without the cuts, and with one star, for its integrals. Empty if there are no cuts.
    std::optional<Evaluator> uncut_;
    Bounds bounds_;
    std::vector<std::size_t> free_values_;
};

/// The relative step of finite differences across jumps.
inline constexpr double jump_step = 0.02;

}  // namespace mws
