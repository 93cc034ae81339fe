// The course of one fit: the global search, the last polish and the errors.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "separation/fit/settings.hpp"
#include "separation/search/errors.hpp"
#include "separation/search/problem.hpp"

namespace mws {

/// In ln L. A component's twin is worth a polish if it begins no further behind.
inline constexpr double twin_reach = 30;
inline constexpr std::uint64_t twin_evaluations = 60;

struct Optimum {
    /// In canonical form.
    Vector vector;
    /// Whether a further polish gained nothing.
    bool settled = false;
    Uncertainty uncertainty;
    Ending ending = Ending::converged;
    std::uint64_t evaluations = 0;
    double seconds = 0;
    std::vector<Milestone> history;
    /// Other optima that may be about as good.
    std::vector<Vector> others;
};

/// Starts from the table's values, not from the settings'. Throws InputError if the settings are
/// unusable, or no admissible vector is found.
Optimum find_optimum(const Problem& problem, const FitSettings& settings,
                     const FitObserver& observer = {},
                     const std::optional<SearchState>& resume = {});

}  // namespace mws
