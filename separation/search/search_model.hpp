// All that the fit's driver knows of a model. Strategies differ only in their rounds.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "separation/fit/settings.hpp"
#include "separation/search/errors.hpp"
#include "separation/search/polish.hpp"

namespace mws {

enum class RoundOutcome {
    gained,        ///< renews the search's patience
    barren,        ///< counts against it
    narrowed,      ///< the budget cut it down, so it says little of whether more can be found
    unaffordable,  ///< the budget allows no round
    exhausted,     ///< nothing is left to try
};

/// One round of a strategy, which updates the state's population, components and evaluations. Its
/// outcome follows from the state and the seed alone. It may throw Halted.
using StrategyRound =
    std::function<RoundOutcome(SearchState& state, std::uint64_t budget, const Pulse& pulse)>;

/// The components that a vector describes, if a search can change them.
using Outline = std::optional<SurveyOutline>;

class SearchModel {
public:
    virtual ~SearchModel() = default;

    /// The vector that a search begins with. It sets a new state's components, and fits a resumed
    /// state to the model. Throws InputError if either is unusable.
    [[nodiscard]] virtual Vector begin(SearchState& state) const = 0;
    /// With scales that suit that vector, and a Fisher matrix of that accuracy.
    [[nodiscard]] virtual Problem problem_at(const Vector& vector, const Outline& outline,
                                             Accuracy accuracy, const Pulse& pulse) const = 0;
    /// For any strategy but `local`. Throws InputError if it is not one of this model's.
    [[nodiscard]] virtual StrategyRound strategy(const FitSettings& settings) const = 0;
    /// Given an optimum, an outline under which it is worth climbing again, if there is one.
    [[nodiscard]] virtual Outline adapted(const Vector& /*vector*/, const Outline& /*outline*/,
                                          const Pulse& /*pulse*/) const {
        return {};
    }
    /// If many vectors give that model, the one that all climbs should report.
    [[nodiscard]] virtual Vector anchored(Vector vector, const Outline& /*outline*/) const {
        return vector;
    }
    [[nodiscard]] virtual ClimbGoal final_climb(const Vector& vector,
                                                const Outline& outline) const = 0;
    [[nodiscard]] virtual Curvature curvature(const Outline& outline) const = 0;
};

}  // namespace mws
