// How long launches last, and how the host waits for them. Times are in seconds.
#pragma once

#include <cstddef>

namespace mws::cl {

struct Pacing {
    /// Special values of `polling_mode`. A positive one is the milliseconds between polls.
    static constexpr int automatic = -2, driver_wait = -1, sleep_then_driver_wait = 0;

    /// A launch should last at most 1 / target_frequency, so that the desktop stays smooth.
    double target_frequency = 60;
    /// Lifts that limit.
    bool non_responsive = false;
    int polling_mode = automatic;
    /// The share of a launch's expected time that is slept before waiting for it.
    double wait_factor = 0.75;
};

/// Sleep, then poll at an interval or, where that is 0, leave the waiting to the driver.
struct Wait {
    double sleep = 0;
    double poll_interval = 0;
};

Wait plan_wait(const Pacing& pacing, double expected_seconds);

/// Learns one kernel's speed from its launches. Work is in any unit proportional to time.
class Pacer {
public:
    /// How many of `groups` groups, of `group_work` each, the next launch should take: at least 1.
    [[nodiscard]] std::size_t next_launch(const Pacing& pacing, std::size_t groups,
                                          double group_work) const;
    [[nodiscard]] double expected_seconds(double work) const;
    void record(double work, double seconds);

private:
    /// The launch that tells most about the speed.
    double work_ = 0;
    double seconds_ = 0;
};

}  // namespace mws::cl
