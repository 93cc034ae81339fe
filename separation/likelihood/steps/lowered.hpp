// A plan's tasks as routines, which are kept for as long as the plan is.
#pragma once

#include <deque>
#include <mutex>

#include "kernels/routine.hpp"
#include "separation/likelihood/hardware.hpp"
#include "separation/likelihood/selection/detection.hpp"

namespace mws::survey {

/// Threads may use it at once.
class Lowered {
public:
    /// `lower` gives each task's routine, in the precision that the task needs.
    Lowered(std::size_t tasks, std::size_t totals, kernels::CpuBackend& cpu,
            const std::function<kernels::Routine(std::size_t task)>& lower);

    /// The outcomes have the tasks' rows in order.
    [[nodiscard]] std::vector<kernels::Outcome> run(std::span<const kernels::Arguments> batch,
                                                    const Hardware& hardware) const;

private:
    /// By precision.
    std::array<kernels::Workload, 2> workloads_;
    /// By task, its precision and its rows.
    std::vector<std::pair<Precision, std::size_t>> order_;
    double float_work_ = 0;
};

/// All that a plan's routines depend on, beside the plan.
struct Variant {
    /// What is wanted of it.
    std::size_t purpose;
    Precision precision;
    /// By field. The routines borrow their weights.
    std::vector<std::shared_ptr<const Selection>> selections;

    bool operator==(const Variant& other) const;
};

/// The last few variants that a plan has needed. Threads may use it at once.
template <class Made>
class Variants {
public:
    std::shared_ptr<const Made> get(const Variant& variant,
                                    const std::function<std::shared_ptr<const Made>()>& make) {
        constexpr std::size_t most_kept = 4;
        std::unique_lock lock(mutex_);
        for (const auto& [own, made] : kept_) {
            if (own == variant) {
                return made;
            }
        }
        lock.unlock();
        std::shared_ptr<const Made> made = make();
        lock.lock();
        kept_.emplace_front(variant, made);
        if (kept_.size() > most_kept) {
            kept_.pop_back();
        }
        return made;
    }

private:
    std::mutex mutex_;
    std::deque<std::pair<Variant, std::shared_ptr<const Made>>> kept_;
};

/// Calls `visit` for each range of a batch whose variants are equal.
template <class Visit>
void for_each_run(std::span<const Variant> variants, const Visit& visit) {
    for (std::size_t first = 0, end = 0; first < variants.size(); first = end) {
        while (end < variants.size() && variants[end] == variants[first]) {
            ++end;
        }
        visit(kernels::IndexRange{first, end});
    }
}

}  // namespace mws::survey
