#include "common/pulse.hpp"

#include <atomic>
#include <chrono>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

namespace mws {
namespace {

class Supervisor {
public:
    explicit Supervisor(std::function<void()> poll) : poll_(std::move(poll)) {}

    void pulse() {
        const bool due =
            std::this_thread::get_id() == owner_ && std::chrono::steady_clock::now() >= next_poll_;
        if (!due && !held_.load(std::memory_order_relaxed)) {
            return;
        }
        const std::lock_guard lock(gate_);
        if (due && !failure_) {
            held_ = true;
            try {
                poll_();
                held_ = false;
            } catch (...) {
                failure_ = std::current_exception();
            }
            next_poll_ = std::chrono::steady_clock::now() + std::chrono::milliseconds(20);
        }
        if (failure_) {
            std::rethrow_exception(failure_);
        }
    }

private:
    std::function<void()> poll_;
    std::thread::id owner_ = std::this_thread::get_id();
    std::chrono::steady_clock::time_point next_poll_;
    /// Spares the other threads the lock while there is nothing to wait for.
    std::atomic<bool> held_ = false;
    std::mutex gate_;
    std::exception_ptr failure_;
};

}  // namespace

Pulse supervised(std::function<void()> poll) {
    return [supervisor = std::make_shared<Supervisor>(std::move(poll))] { supervisor->pulse(); };
}

}  // namespace mws
