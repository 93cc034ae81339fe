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

SearchClock::SearchClock(const FitSettings& settings, const FitObserver& observer,
                         SearchState state)
    : settings_(settings),
      observer_(observer),
      state_(std::move(state)),
      earlier_seconds_(state_.seconds) {
    check_limits(settings);
}

double SearchClock::seconds() const {
    return earlier_seconds_ +
           std::chrono::duration<double>(std::chrono::steady_clock::now() - began_).count();
}

double SearchClock::best_likelihood() const {
    return state_.history.empty() ? failed_likelihood : state_.history.back().search_likelihood;
}

std::uint64_t SearchClock::evaluations_left(double share) const {
    if (!settings_.max_evaluations) {
        return std::numeric_limits<std::uint64_t>::max();
    }
    const std::uint64_t limit = *settings_.max_evaluations;
    const auto reserve = static_cast<std::uint64_t>((1 - share) * static_cast<double>(limit));
    return limit - reserve - std::min(limit - reserve, state_.evaluations);
}

bool SearchClock::observe() {
    const FitProgress progress{seconds(), state_.evaluations, best_likelihood(), state_.fraction};
    const bool wanted = !observer_.progress || observer_.progress(progress);
    earlier_seconds_ -= seconds() - progress.seconds;
    return wanted;
}

Pulse SearchClock::pulse_until(double share) {
    return supervised([this, share] {
        if (ending_ == Ending::stopped || !observe()) {
            ending_ = Ending::stopped;
            throw Halted{};
        }
        if (settings_.time_limit &&
            seconds() >= share * (*settings_.time_limit - reserved_seconds_)) {
            ending_ = Ending::time_limit;
            throw Halted{};
        }
    });
}

Pulse SearchClock::finishing_pulse() {
    return supervised([this] {
        observe();
        if (settings_.time_limit &&
            seconds() >= std::max(*settings_.time_limit, resumed_at_) + overtime_seconds) {
            ending_ = Ending::time_limit;
            throw Halted{};
        }
    });
}

void SearchClock::record(double search_likelihood) {
    if (search_likelihood > best_likelihood()) {
        state_.history.push_back({seconds(), state_.evaluations, search_likelihood});
    }
}

void SearchClock::end_round(std::uint64_t rounds_without_gain) {
    state_.rounds_without_gain = rounds_without_gain;
    const auto rounds = static_cast<double>(++state_.rounds);
    state_.seconds = seconds();
    // How long a search goes on is not known, so this supposes that no further gain comes.
    double fraction =
        rounds / (rounds - static_cast<double>(rounds_without_gain) + settings_.patience);
    if (settings_.time_limit) {
        fraction = std::max(fraction, state_.seconds / *settings_.time_limit);
    }
    if (settings_.max_evaluations) {
        fraction = std::max(fraction, static_cast<double>(state_.evaluations) /
                                          static_cast<double>(*settings_.max_evaluations));
    }
    state_.fraction = std::clamp(fraction, state_.fraction, 0.99);
    if (observer_.checkpoint) {
        observer_.checkpoint(state_);
    }
}

}  // namespace mws
