// The course of every fit: a strategy's rounds, the last climb, the errors and other optima.
#pragma once

#include <vector>

#include "separation/search/clock.hpp"
#include "separation/search/search_model.hpp"

namespace mws {

struct Optimum {
    /// In canonical form.
    Vector vector;
    Outline outline;
    /// Whether a further polish gained nothing.
    bool settled = false;
    Uncertainty uncertainty;
    /// Other optima that may be about as good.
    std::vector<Vector> others;
};

/// The clock is left with the search's ending, evaluations and history. Throws InputError if the
/// settings are unusable, or no admissible vector is found.
Optimum find_optimum(const SearchModel& model, SearchClock& clock);

}  // namespace mws
