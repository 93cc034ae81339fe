#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "common/pulse.hpp"

namespace mws {

/// The cores that this process may run on.
unsigned available_cores();

/// Runs loops on a fixed set of threads, the caller's among them. The others block every signal,
/// so that handlers, BOINC's included, run on the thread that expects them.
class ThreadPool {
public:
    explicit ThreadPool(unsigned threads);
    ~ThreadPool();
    ThreadPool(const ThreadPool&) = delete;
    ThreadPool& operator=(const ThreadPool&) = delete;

    [[nodiscard]] unsigned size() const { return static_cast<unsigned>(workers_.size()) + 1; }

    /// Calls `body(0)` to `body(count - 1)` and rethrows the first exception. While the pool is
    /// busy, as it is for a call from inside a body, the loop runs on the caller's thread alone.
    /// `pulse`, if set, comes before each call, and goes on while the caller waits for the others.
    void for_each(std::size_t count, const std::function<void(std::size_t)>& body,
                  const Pulse& pulse = {});

private:
    void serve();
    void take_indices(const std::function<void(std::size_t)>& body);
    void await_workers(std::unique_lock<std::mutex>& lock, const Pulse& pulse);
    void stop_workers();

    std::vector<std::thread> workers_;
    std::atomic<bool> busy_ = false;
    std::atomic<std::size_t> next_ = 0;

    std::mutex mutex_;
    std::condition_variable opened_;
    std::condition_variable left_;
    const std::function<void(std::size_t)>* body_ = nullptr;
    std::size_t count_ = 0;
    std::uint64_t loop_number_ = 0;
    unsigned working_ = 0;
    bool stopping_ = false;
    std::exception_ptr failure_;
};

}  // namespace mws
