#include "separation/fit/supervisor.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <stdexcept>

namespace mws {
namespace {

void work_until_stopped(Supervisor& supervisor) {
    while (supervisor.proceed()) {
        std::this_thread::yield();
    }
}

TEST(Supervisor, PollsOnItsOwnThreadWhileOnlyOthersWork) {
    ThreadPool pool(3);
    const auto owner = std::this_thread::get_id();
    int polls = 0;
    Supervisor supervisor(pool, [&] {
        EXPECT_EQ(std::this_thread::get_id(), owner);
        return ++polls < 3;
    });
    std::atomic<bool> others_began = false;
    supervisor.for_each(2, [&](std::size_t) {
        if (std::this_thread::get_id() == owner) {
            others_began.wait(false);
            return;
        }
        others_began = true;
        others_began.notify_all();
        work_until_stopped(supervisor);
    });
    EXPECT_EQ(polls, 3);
}

TEST(Supervisor, AThrowingPollStopsEveryThread) {
    ThreadPool pool(3);
    Supervisor supervisor(pool, []() -> bool { throw std::runtime_error("interrupted"); });
    EXPECT_THROW(supervisor.for_each(5, [&](std::size_t) { work_until_stopped(supervisor); }),
                 std::runtime_error);
    EXPECT_TRUE(supervisor.stopped());
}

}  // namespace
}  // namespace mws
