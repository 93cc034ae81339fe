#include "separation/search/clock.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "separation/search/problem.hpp"

namespace mws {
namespace {

/// How far past the time limit the work for a report may run.
constexpr double overtime_seconds = 0.5;

void check_limits(const FitSettings& settings) {
    if (settings.time_limit && !(*settings.time_limit > 0)) {
        throw InputError(
            fmt::format("the time limit is {}; it must be positive", *settings.time_limit));
    }
    if (settings.max_evaluations == 0U) {
        throw InputError("the evaluation limit is 0; it must be positive");
    }
    if (settings.patience == 0) {
        throw InputError("the patience is 0; it must be at least one round");
    }
}

}  // namespace

SearchClock::SearchClock(const FitSettings& own_settings, const FitObserver& observer,
                         SearchState resumed)
    : settings(own_settings),
      state(std::move(resumed)),
      observer_(observer),
      earlier_seconds_(state.seconds) {
    check_limits(settings);
}

double SearchClock::seconds() const {
    return earlier_seconds_ +
           std::chrono::duration<double>(std::chrono::steady_clock::now() - began_).count();
}

double SearchClock::best_likelihood() const {
    return state.history.empty() ? failed_likelihood : state.history.back().search_likelihood;
}

std::uint64_t SearchClock::evaluations_left(double share) const {
    if (!settings.max_evaluations) {
        return std::numeric_limits<std::uint64_t>::max();
    }
    const std::uint64_t limit = *settings.max_evaluations;
    const auto reserve = static_cast<std::uint64_t>((1 - share) * static_cast<double>(limit));
    return limit - reserve - std::min(limit - reserve, state.evaluations);
}

bool SearchClock::observe() {
    const FitProgress progress{seconds(), state.evaluations, best_likelihood(), state.fraction};
    const bool wanted = !observer_.progress || observer_.progress(progress);
    earlier_seconds_ -= seconds() - progress.seconds;
    return wanted;
}

Pulse SearchClock::pulse_until(double share) {
    return supervised([this, share] {
        if (ending == Ending::stopped || !observe()) {
            ending = Ending::stopped;
            throw Halted{};
        }
        if (settings.time_limit && seconds() >= share * (*settings.time_limit - reserved_seconds)) {
            ending = Ending::time_limit;
            throw Halted{};
        }
    });
}

Pulse SearchClock::finishing_pulse() {
    return supervised([this] {
        observe();
        if (settings.time_limit &&
            seconds() >= std::max(*settings.time_limit, resumed_at_) + overtime_seconds) {
            ending = Ending::time_limit;
            throw Halted{};
        }
    });
}

void SearchClock::record(double search_likelihood) {
    if (search_likelihood > best_likelihood()) {
        state.history.push_back({seconds(), state.evaluations, search_likelihood});
    }
}

void SearchClock::cap_history(double search_likelihood) {
    for (Milestone& milestone : state.history) {
        milestone.search_likelihood = std::min(milestone.search_likelihood, search_likelihood);
    }
}

void SearchClock::end_round(std::uint64_t rounds_without_gain) {
    state.rounds_without_gain = rounds_without_gain;
    const auto rounds = static_cast<double>(++state.rounds);
    state.seconds = seconds();
    // How long a search goes on is not known, so this supposes that no further gain comes.
    double fraction =
        rounds / (rounds - static_cast<double>(rounds_without_gain) + settings.patience);
    if (settings.time_limit) {
        fraction = std::max(fraction, state.seconds / *settings.time_limit);
    }
    if (settings.max_evaluations) {
        fraction = std::max(fraction, static_cast<double>(state.evaluations) /
                                          static_cast<double>(*settings.max_evaluations));
    }
    state.fraction = std::clamp(fraction, state.fraction, 0.99);
    if (observer_.checkpoint) {
        observer_.checkpoint(state);
    }
}

}  // namespace mws
