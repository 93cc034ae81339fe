#include "common/thread_pool.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <csignal>
#include <latch>
#include <stdexcept>

namespace mws {
namespace {

TEST(ThreadPool, VisitsEachIndexOnceAlsoInNestedLoops) {
    ThreadPool pool(4);
    std::vector<std::atomic<int>> visits(60);
    for (int loop = 0; loop < 200; ++loop) {
        pool.for_each(10, [&](std::size_t outer) {
            pool.for_each(6, [&](std::size_t inner) { ++visits[outer * 6 + inner]; });
        });
    }
    EXPECT_EQ(std::count(visits.begin(), visits.end(), 200), 60);
}

TEST(ThreadPool, PassesOnAnExceptionAndWorksAfterwards) {
    ThreadPool pool(3);
    EXPECT_THROW(pool.for_each(50, [](std::size_t) { throw std::range_error("failed"); }),
                 std::range_error);
    std::atomic<int> visits = 0;
    pool.for_each(50, [&](std::size_t) { ++visits; });
    EXPECT_EQ(visits, 50);
}

TEST(ThreadPool, OnlyTheCallerTakesSignals) {
    ThreadPool pool(3);
    std::latch all_at_work(3);
    std::atomic<int> open = 0;
    pool.for_each(3, [&](std::size_t) {
        all_at_work.arrive_and_wait();
        sigset_t blocked;
        pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
        open += sigismember(&blocked, SIGALRM) == 0 ? 1 : 0;
    });
    EXPECT_EQ(open, 1);
}

}  // namespace
}  // namespace mws
