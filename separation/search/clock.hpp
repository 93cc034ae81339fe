// What every search does about its limits, its observer and its history.
#pragma once

#include <chrono>
#include <cstdint>

#include "common/pulse.hpp"
#include "separation/fit/settings.hpp"

namespace mws {

class SearchClock {
public:
    /// The global search's share of the limits. The rest is kept for the last polish.
    static constexpr double search_share = 0.9;

    /// Throws InputError if the limits are unusable.
    SearchClock(const FitSettings& own_settings, const FitObserver& observer, SearchState resumed);

    [[nodiscard]] double seconds() const;
    [[nodiscard]] double best_likelihood() const;
    /// Of that share of the limit on evaluations.
    [[nodiscard]] std::uint64_t evaluations_left(double share) const;

    /// The clock stands still meanwhile, since the observer may hold a suspended task for hours.
    bool observe();
    /// Halts the work when the observer says so, or at that share of the time that is not reserved.
    Pulse pulse_until(double share);
    /// For what a report needs, which an observer can end only by throwing.
    Pulse finishing_pulse();

    /// Adds a milestone if the best search_likelihood has risen.
    void record(double search_likelihood);
    /// Lowers the milestones that rough scores, or a fit without priors, put above that.
    void cap_history(double search_likelihood);
    /// Offers the state as a checkpoint.
    void end_round(std::uint64_t rounds_without_gain);

    const FitSettings& settings;
    SearchState state;
    Ending ending = Ending::converged;
    /// The part of the time limit that is kept for the report.
    double reserved_seconds = 0;

private:
    const FitObserver& observer_;
    double earlier_seconds_;
    double resumed_at_ = earlier_seconds_;
    std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
};

}  // namespace mws
