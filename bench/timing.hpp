#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

namespace mws {

/// Prints the least time of half a second of repeats, after one that fills the caches. It is
/// divided among the items.
template <class Work>
void report_time(const char* name, Work work, std::size_t items = 1) {
    using Clock = std::chrono::steady_clock;
    std::chrono::duration<double, std::milli> least = std::chrono::hours(1);
    work();
    const auto end = Clock::now() + std::chrono::milliseconds(500);
    while (Clock::now() < end) {
        const auto start = Clock::now();
        work();
        least = std::min<decltype(least)>(least, Clock::now() - start);
    }
    fmt::print("{:44} {:8.3f} ms\n", name, least.count() / static_cast<double>(items));
}

}  // namespace mws
