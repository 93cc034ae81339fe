#include "common/thread_pool.hpp"

#include <chrono>
#include <utility>

#include "common/platform/platform.hpp"

namespace mws {

unsigned available_cores() { return platform::core_count(); }

ThreadPool::ThreadPool(unsigned threads) {
    try {
        platform::with_signals_blocked([&] {
            while (size() < threads) {
                workers_.emplace_back([this] { serve(); });
            }
        });
    } catch (...) {
        stop_workers();
        throw;
    }
}

ThreadPool::~ThreadPool() { stop_workers(); }

void ThreadPool::stop_workers() {
    {
        const std::lock_guard lock(mutex_);
        stopping_ = true;
    }
    opened_.notify_all();
    for (std::thread& worker : workers_) {
        worker.join();
    }
}

void ThreadPool::for_each(std::size_t count, const std::function<void(std::size_t)>& body,
                          const Pulse& pulse) {
    const std::function<void(std::size_t)> step = [&](std::size_t index) {
        if (pulse) {
            pulse();
        }
        body(index);
    };
    if (workers_.empty() || count < 2 || busy_.exchange(true)) {
        for (std::size_t index = 0; index < count; ++index) {
            step(index);
        }
        return;
    }
    std::unique_lock lock(mutex_);
    body_ = &step;
    count_ = count;
    next_ = 0;
    ++loop_number_;
    lock.unlock();
    opened_.notify_all();
    take_indices(step);

    lock.lock();
    // Closing the loop first means that nobody waits for a worker that has yet to wake.
    body_ = nullptr;
    await_workers(lock, pulse);
    const std::exception_ptr failure = std::exchange(failure_, nullptr);
    busy_ = false;
    if (failure) {
        std::rethrow_exception(failure);
    }
}

void ThreadPool::await_workers(std::unique_lock<std::mutex>& lock, const Pulse& pulse) {
    while (!left_.wait_for(lock, std::chrono::milliseconds(20), [this] { return working_ == 0; })) {
        std::exception_ptr failure;
        lock.unlock();
        try {
            if (pulse) {
                pulse();
            }
        } catch (...) {
            failure = std::current_exception();
        }
        lock.lock();
        failure_ = failure_ ? failure_ : failure;
    }
}

void ThreadPool::serve() {
    std::uint64_t served = 0;
    std::unique_lock lock(mutex_);
    while (true) {
        opened_.wait(lock, [&] { return stopping_ || (body_ && loop_number_ != served); });
        if (stopping_) {
            return;
        }
        served = loop_number_;
        ++working_;
        const auto& body = *body_;
        lock.unlock();
        take_indices(body);
        lock.lock();
        if (--working_ == 0) {
            left_.notify_one();
        }
    }
}

void ThreadPool::take_indices(const std::function<void(std::size_t)>& body) {
    try {
        for (std::size_t index = next_++; index < count_; index = next_++) {
            body(index);
        }
    } catch (...) {
        const std::lock_guard lock(mutex_);
        next_ = count_;
        if (!failure_) {
            failure_ = std::current_exception();
        }
    }
}

}  // namespace mws
