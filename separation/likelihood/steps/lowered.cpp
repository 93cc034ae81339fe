#include "separation/likelihood/steps/lowered.hpp"

#include <algorithm>

namespace mws::survey {

Lowered::Lowered(std::size_t tasks, std::size_t totals, kernels::CpuBackend& cpu,
                 const std::function<kernels::Routine(std::size_t)>& lower) {
    std::vector<kernels::Routine> routines(tasks, kernels::Routine(Precision::doubles));
    cpu.for_each(tasks, [&](std::size_t task) { (routines[task] = lower(task)).finish(); });
    for (kernels::Routine& routine : routines) {
        kernels::Workload& workload = workloads_[static_cast<std::size_t>(routine.precision())];
        order_.emplace_back(routine.precision(), routine.output_rows());
        float_work_ += routine.precision() == Precision::floats ? routine.work() : 0;
        workload.routines.push_back(std::move(routine));
    }
    workloads_[0].totals = workloads_[1].totals = totals;
}

std::vector<kernels::Outcome> Lowered::run(std::span<const kernels::Arguments> batch,
                                           const Hardware& hardware) const {
    const auto& [floats, doubles] = workloads_;
    if (floats.routines.empty()) {
        return hardware.cpu.run(doubles, batch);
    }
    const bool gains = hardware.device != nullptr &&
                       (hardware.in_bulk || float_work_ >= hardware.device->least_work());
    std::vector<kernels::Outcome> outcomes =
        (gains ? *hardware.device : hardware.cpu).run(floats, batch);
    if (doubles.routines.empty()) {
        return outcomes;
    }
    for (auto outcome = outcomes.begin();
         const kernels::Outcome& exact : hardware.cpu.run(doubles, batch)) {
        std::ranges::transform(outcome->totals, exact.totals, outcome->totals.begin(), std::plus{});
        std::vector<LineValues> rows;
        std::array<const LineValues*, 2> next{outcome->rows.data(), exact.rows.data()};
        for (const auto& [precision, count] : order_) {
            const LineValues*& own = next[static_cast<std::size_t>(precision)];
            rows.insert(rows.end(), own, own + count);
            own += count;
        }
        outcome++->rows = std::move(rows);
    }
    return outcomes;
}

bool Variant::operator==(const Variant& other) const {
    return purpose == other.purpose && precision == other.precision &&
           std::ranges::equal(selections, other.selections, [](const auto& a, const auto& b) {
               return a == b || (a && b && a->response == b->response && a->factors == b->factors);
           });
}

}  // namespace mws::survey
