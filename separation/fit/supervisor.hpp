#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>

#include "common/thread_pool.hpp"

namespace mws {

/// Lets the thread that made it watch, pause and stop work that is spread over a pool.
class Supervisor {
public:
    /// `poll` runs on this thread, and stops the work by returning false or throwing.
    Supervisor(ThreadPool& pool, std::function<bool()> poll)
        : pool_(pool), poll_(std::move(poll)) {}

    /// Whether to start another evaluation. Any thread may ask, and waits while `poll` runs.
    bool proceed();
    [[nodiscard]] bool stopped();

    /// As ThreadPool::for_each, but this thread keeps polling after its own share is done.
    void for_each(std::size_t count, const std::function<void(std::size_t)>& body);

private:
    ThreadPool& pool_;
    std::function<bool()> poll_;
    std::thread::id owner_ = std::this_thread::get_id();
    std::chrono::steady_clock::time_point next_poll_;
    std::mutex gate_;
    bool stopped_ = false;
};

}  // namespace mws
