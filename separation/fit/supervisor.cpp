#include "separation/fit/supervisor.hpp"

#include <atomic>
#include <condition_variable>

namespace mws {
namespace {

constexpr std::chrono::milliseconds poll_period{20};

}  // namespace

bool Supervisor::proceed() {
    const std::lock_guard lock(gate_);
    if (!stopped_ && std::this_thread::get_id() == owner_ &&
        std::chrono::steady_clock::now() >= next_poll_) {
        stopped_ = true;  // and stays so if the poll throws
        stopped_ = !poll_();
        next_poll_ = std::chrono::steady_clock::now() + poll_period;
    }
    return !stopped_;
}

bool Supervisor::stopped() {
    const std::lock_guard lock(gate_);
    return stopped_;
}

void Supervisor::for_each(std::size_t count, const std::function<void(std::size_t)>& body) {
    std::atomic<std::size_t> next = 0;
    std::mutex mutex;
    std::condition_variable all_done;
    std::size_t done = 0;

    pool_.for_each(pool_.size(), [&](std::size_t) {
        try {
            for (std::size_t index = next++; index < count; index = next++) {
                body(index);
                const std::lock_guard lock(mutex);
                ++done;
                all_done.notify_one();
            }
        } catch (...) {
            const std::lock_guard lock(gate_);
            stopped_ = true;
            throw;
        }
        while (std::this_thread::get_id() == owner_ && proceed()) {
            std::unique_lock lock(mutex);
            if (all_done.wait_for(lock, poll_period, [&] { return done == count; })) {
                break;
            }
        }
    });
}

}  // namespace mws
