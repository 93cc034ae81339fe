#include "cl/pacing.hpp"

#include <algorithm>
#include <cmath>

namespace mws::cl {
namespace {

/// Launches aim below the limit, because their times scatter.
constexpr double aimed_share = 0.85;
/// The size of the first launch, before anything is measured. It suits the slowest device.
constexpr double first_launch_groups = 16;
/// A launch takes at most this many times the work of one that was measured.
constexpr double largest_growth = 64;
constexpr double brief_launch = 2e-3;
/// Going to sleep costs about as much as a launch of this length.
constexpr double shortest_sleep = 50e-6;
constexpr double longest_poll_interval = 2e-3;
/// The interval between polls, as a fraction of the launch's expected time.
constexpr double poll_share = 1.0 / 64;

}  // namespace

Wait plan_wait(const Pacing& pacing, double expected_seconds) {
    const double sleep = pacing.wait_factor * expected_seconds;
    switch (pacing.polling_mode) {
        case Pacing::automatic:
            // Some drivers, NVIDIA's among them, keep a core busy for as long as they wait.
            return {sleep, std::clamp(poll_share * expected_seconds, shortest_sleep,
                                      longest_poll_interval)};
        case Pacing::driver_wait:
            return {};
        default:
            return {sleep, pacing.polling_mode * 1e-3};
    }
}

std::size_t Pacer::next_launch(const Pacing& pacing, std::size_t groups, double group_work) const {
    if (pacing.non_responsive) {
        return groups;
    }
    double most = first_launch_groups;
    if (work_ > 0) {
        const double growth = aimed_share / (pacing.target_frequency * seconds_);
        most = std::max(1.0, std::floor(std::min(growth, largest_growth) * work_ / group_work));
    }
    // The launches are made equal, since a small last one would leave the device partly idle.
    const auto all = static_cast<double>(groups);
    return static_cast<std::size_t>(std::ceil(all / std::ceil(all / most)));
}

double Pacer::expected_seconds(double work) const {
    // A larger launch may fill the device better, and take no longer.
    return work_ > 0 ? seconds_ * std::min(1.0, work / work_) : 0;
}

void Pacer::record(double work, double seconds) {
    // A small, brief launch that seems slow shows only that it did not fill the device.
    const bool underfilled = work < work_ / 2 && seconds < std::min(seconds_ / 2, brief_launch) &&
                             seconds * work_ > seconds_ * work;
    if (!underfilled) {
        work_ = work;
        seconds_ = std::max(seconds, 1e-9);
    }
}

}  // namespace mws::cl
