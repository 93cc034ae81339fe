// Fits with each number of streams in turn, as one search.
#pragma once

#include <functional>
#include <optional>

#include "separation/fit/report.hpp"

namespace mws {

/// The settings ask for one number of streams. `fewer` is the fit before, or null.
using FitOfOneSize =
    std::function<FitReport(const FitSettings& settings, const FitObserver& observer,
                            const std::optional<SearchState>& resume, const FitReport* fewer)>;

/// The fit with the lowest BIC, with the comparison of all. They share the time limit.
FitReport compare_stream_counts(const FitSettings& settings, const FitObserver& observer,
                                std::optional<SearchState> resume, const FitOfOneSize& fit_one);

}  // namespace mws
