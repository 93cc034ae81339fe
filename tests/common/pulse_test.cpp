#include "common/pulse.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <stdexcept>
#include <thread>

#include "common/thread_pool.hpp"

namespace mws {
namespace {

[[noreturn]] void work_until_stopped(const Pulse& pulse) {
    for (;; std::this_thread::yield()) {
        pulse();
    }
}

TEST(Pulse, ItsOwnerPollsWhileOnlyOthersWork) {
    ThreadPool pool(3);
    const auto owner = std::this_thread::get_id();
    std::atomic<bool> others_began = false;
    int polls = 0;
    const Pulse pulse = supervised([&] {
        EXPECT_EQ(std::this_thread::get_id(), owner);
        if (others_began && ++polls == 3) {
            throw std::runtime_error("interrupted");
        }
    });
    const auto body = [&](std::size_t) {
        if (std::this_thread::get_id() == owner) {
            others_began.wait(false);
            return;
        }
        others_began = true;
        others_began.notify_all();
        work_until_stopped(pulse);
    };
    EXPECT_THROW(pool.for_each(2, body, pulse), std::runtime_error);
    EXPECT_EQ(polls, 3);
}

TEST(Pulse, NoThreadGetsPastItDuringAPoll) {
    std::atomic<bool> polling = false;
    std::atomic<int> beats = 0;
    const Pulse pulse = supervised([&] {
        polling = true;
        polling.notify_all();
        std::this_thread::sleep_for(std::chrono::milliseconds(30));
        throw std::runtime_error("interrupted");
    });
    std::jthread other([&] {
        polling.wait(false);
        EXPECT_THROW((pulse(), ++beats), std::runtime_error);
    });
    EXPECT_THROW(pulse(), std::runtime_error);
    other.join();
    EXPECT_EQ(beats, 0);
}

}  // namespace
}  // namespace mws
