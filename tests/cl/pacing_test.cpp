#include "cl/pacing.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <vector>

namespace mws::cl {
namespace {

/// A device that runs `width` groups at a time.
struct SimulatedDevice {
    double width;
    double seconds_per_wave;

    std::vector<double> launch_times(const Pacing& pacing, Pacer& pacer, std::size_t groups) const {
        std::vector<double> times;
        while (groups > 0) {
            const std::size_t count = pacer.next_launch(pacing, groups, 1);
            times.push_back(std::ceil(count / width) * seconds_per_wave);
            pacer.record(count, times.back());
            groups -= count;
        }
        return times;
    }
};

TEST(Pacing, LaunchesApproachTheLimitFromBelow) {
    for (const SimulatedDevice device : {SimulatedDevice{3000, 2e-4}, SimulatedDevice{8, 1e-3}}) {
        for (const double frequency : {10.0, 60.0, 200.0}) {
            Pacer pacer;
            const auto times = device.launch_times({.target_frequency = frequency}, pacer,
                                                   static_cast<std::size_t>(device.width) * 20000);
            EXPECT_LE(std::ranges::max(times), 1.001 / frequency);
            EXPECT_GE(times[times.size() / 2], 0.6 / frequency);
        }
    }
}

TEST(Pacing, FollowsADeviceThatSlowsDown) {
    Pacer pacer;
    SimulatedDevice{100, 1e-4}.launch_times({}, pacer, 1'000'000);
    const auto times = SimulatedDevice{100, 1e-3}.launch_times({}, pacer, 1'000'000);
    EXPECT_LE(*std::max_element(times.begin() + 1, times.end()), 1 / 60.0);
}

TEST(Pacing, RecoversFromALaunchThatWasHeldUp) {
    Pacer pacer;
    pacer.record(10'000, 0.5);
    const auto times = SimulatedDevice{100, 1e-4}.launch_times({}, pacer, 1'000'000);
    EXPECT_GE(times[2], 0.6 / 60);
}

TEST(Pacing, ASmallJobDoesNotSpoilWhatWasLearnt) {
    const SimulatedDevice device{3000, 2e-4};
    Pacer pacer;
    device.launch_times({}, pacer, 10'000'000);
    const std::size_t learnt = pacer.next_launch({}, 10'000'000, 1);
    device.launch_times({}, pacer, 5);
    EXPECT_EQ(pacer.next_launch({}, 10'000'000, 1), learnt);
}

TEST(Pacing, TakesOneGroupAtLeastAndAllIfUnlimited) {
    Pacer pacer;
    pacer.record(1, 5);
    EXPECT_EQ(pacer.next_launch({}, 1000, 1), 1U);
    EXPECT_EQ(pacer.next_launch({.non_responsive = true}, 1000, 1), 1000U);
}

TEST(Pacing, EachPollingModeWaitsAsDocumented) {
    using ::testing::DoubleEq, ::testing::FieldsAre, ::testing::Gt;
    const auto wait = [](int mode) {
        return plan_wait({.polling_mode = mode, .wait_factor = 0.5}, 0.01);
    };
    EXPECT_THAT(wait(-2), FieldsAre(DoubleEq(0.005), Gt(0)));
    EXPECT_THAT(wait(-1), FieldsAre(0, 0));
    EXPECT_THAT(wait(0), FieldsAre(DoubleEq(0.005), 0));
    EXPECT_THAT(wait(3), FieldsAre(DoubleEq(0.005), DoubleEq(0.003)));
}

}  // namespace
}  // namespace mws::cl
