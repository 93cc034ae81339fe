// Joins the batches of threads that want the same work done, such as a sampler's chains. A driver
// takes one launch at a time, so launches limit them long before the device's speed does.
#pragma once

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace mws::cl {

/// A thread waits only while another runs its work. Those that waited then go in one batch.
template <class Input, class Output>
class Batcher {
public:
    /// Gives an output for each input.
    using Run = std::function<std::vector<Output>(std::span<const Input>)>;

    /// Callers with the same `work` must have the same `run`. If that throws, the exception goes to
    /// the one whose turn it was, and the others try again.
    std::vector<Output> run(const void* work, std::span<const Input> inputs, const Run& run) {
        std::unique_lock lock(mutex_);
        Request own{work, inputs, std::nullopt};
        requests_.push_back(&own);
        const auto is_alike = [&](const Request* other) { return other->work == work; };
        turn_.wait(lock, [&] {
            return own.outputs || *std::ranges::find_if(requests_, is_alike) == &own;
        });
        if (own.outputs) {
            return std::move(*own.outputs);
        }
        std::vector<Request*> joined;
        std::vector<Input> all;
        for (Request* const request : requests_) {
            if (is_alike(request)) {
                joined.push_back(request);
                all.insert(all.end(), request->inputs.begin(), request->inputs.end());
            }
        }
        lock.unlock();
        std::vector<Output> outputs;
        try {
            outputs = run(all);
        } catch (...) {
            lock.lock();
            std::erase(requests_, &own);
            turn_.notify_all();
            throw;
        }
        lock.lock();
        for (auto next = std::make_move_iterator(outputs.begin());
             Request* const request : joined) {
            const auto first = std::exchange(next, next + std::ssize(request->inputs));
            request->outputs.emplace(first, next);
            std::erase(requests_, request);
        }
        turn_.notify_all();
        return std::move(own.outputs.value());
    }

    /// The threads that run or wait.
    [[nodiscard]] std::size_t callers() const {
        const std::lock_guard lock(mutex_);
        return requests_.size();
    }

private:
    struct Request {
        const void* work;
        std::span<const Input> inputs;
        std::optional<std::vector<Output>> outputs;
    };

    mutable std::mutex mutex_;
    std::condition_variable turn_;
    /// The first for each work has the turn.
    std::deque<Request*> requests_;
};

}  // namespace mws::cl
