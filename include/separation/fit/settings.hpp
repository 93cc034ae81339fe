// The settings of a fit, its callbacks, and the statuses that it reports.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "common/error.hpp"
#include "separation/fit/search_state.hpp"

namespace mws {

enum class Strategy {
    reseed,     ///< keeps the best optima, replaces one stream of one, and polishes again
    starts,     ///< polishes one random vector after another
    evolution,  ///< differential evolution, which needs no gradients until the last polish
    local,      ///< only polishes the start
    grow,       ///< for a survey: changes the components while the evidence rises
};

std::string_view name_of(Strategy strategy);
/// Throws InputError for an unknown name.
Strategy strategy_named(std::string_view name);

struct StreamCounts {
    std::size_t least = 0;
    std::size_t most = 0;
};

struct FitSettings {
    Strategy strategy = Strategy::reseed;
    std::uint64_t seed = 1;
    /// If set, the fit starts here and not at the model's values.
    std::optional<Vector> start;
    /// In seconds, for the whole fit with its errors, including the time before a resumption.
    std::optional<double> time_limit;
    /// Counts values and gradients, apart from those that the errors take.
    std::optional<std::uint64_t> max_evaluations;
    /// The search ends after this many rounds in a row without a gain.
    unsigned patience = 12;
    /// Whether a global search tries the start among its first, random vectors.
    bool try_start = true;
    /// A survey's model grows to at most this many free parameters.
    std::size_t max_free = 200;
    /// Fits each of these numbers of streams, and reports the one with the highest evidence. Its
    /// vector may then be of another length than the model's.
    std::optional<StreamCounts> streams;
};

struct FitProgress {
    double seconds = 0;
    std::uint64_t evaluations = 0;
    /// The best of the finished rounds, or failed_likelihood.
    double search_likelihood = failed_likelihood;
    /// A guess at the share of the work that is done. It never falls.
    double fraction = 0;
};

/// Each callback may be empty. They run on the thread that called fit, and their exceptions
/// propagate.
struct FitObserver {
    /// Called many times a second; no evaluation starts while it runs. Returning false ends the fit
    /// with a report on the best vector so far.
    std::function<bool(const FitProgress& progress)> progress;
    /// Called after each round, with all that a later call needs to carry on from there.
    std::function<void(const SearchState& state)> checkpoint;
    /// Receives, before the search, the report's warnings that concern the input.
    Warn warn;
};

enum class ParameterStatus {
    fitted,
    fixed,          ///< its error is 0
    on_bound,       ///< its error is one-sided, or NaN where the model beyond it is refused
    unconstrained,  ///< its error is NaN, since the stars do not confine it within its bounds
    unmeasured,     ///< its error is NaN, since the time limit left no time for the errors
};

enum class Ending { converged, time_limit, evaluation_limit, stopped };

std::string_view name_of(ParameterStatus status);
std::string_view name_of(Ending ending);

}  // namespace mws
