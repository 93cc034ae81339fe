// What every search does about its limits, its observer and its history.
#pragma once

#include <chrono>
#include <cstdint>

#include "common/pulse.hpp"
#include "separation/fit/settings.hpp"

namespace mws {

class SearchClock {
protected:
    /// The global search's share of the limits. The rest is kept for the last polish.
    static constexpr double search_share = 0.9;

    /// Throws InputError if the limits are unusable.
    SearchClock(const FitSettings& settings, const FitObserver& observer, SearchState state);

    [[nodiscard]] double seconds() const;
    [[nodiscard]] double best_likelihood() const;
    [[nodiscard]] std::uint64_t evaluations_left(double share) const;

    /// The clock stands still meanwhile, since the observer may hold a suspended task for hours.
    bool observe();
    /// Halts the work when the observer says so, or at that share of the time that is not reserved.
    Pulse pulse_until(double share);
    /// For what a report needs, which an observer can end only by throwing.
    Pulse finishing_pulse();

    /// Notes a rise.
    void record(double search_likelihood);
    /// Offers the state as a checkpoint.
    void end_round(std::uint64_t rounds_without_gain);

    const FitSettings& settings_;
    const FitObserver& observer_;
    SearchState state_;
    Ending ending_ = Ending::converged;
    /// For the report.
    double reserved_seconds_ = 0;

private:
    double earlier_seconds_;
    double resumed_at_ = earlier_seconds_;
    std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
};

}  // namespace mws
