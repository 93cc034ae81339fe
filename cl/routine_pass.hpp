// Runs a survey's routines on the device.
#pragma once

#include <mutex>

#include "cl/batcher.hpp"
#include "cl/device_context.hpp"
#include "cl/formula_source.hpp"
#include "kernels/routine.hpp"

namespace mws::cl {

/// Threads may use it at once. Those with one workload share batches, and the others have queues of
/// their own, so their launches overlap.
class RoutinePass {
public:
    using Build = std::function<Program(const std::string& source)>;

    RoutinePass(const DeviceContext& context, const Device& device, Build build);
    ~RoutinePass();
    RoutinePass(const RoutinePass&) = delete;
    RoutinePass& operator=(const RoutinePass&) = delete;

    std::vector<kernels::Outcome> run(const kernels::Workload& workload,
                                      std::span<const kernels::Arguments> batch);
    /// By the host's clock. Launches that are awaited together count as one.
    [[nodiscard]] Usage usage() const;

private:
    struct Built;
    struct Resident;
    class Lane;

    /// One that has those formulas. A new one keeps all of the last, so a model needs few.
    std::shared_ptr<const Built> program_with(const std::vector<FormulaText>& formulas);
    std::shared_ptr<const Resident> resident(const kernels::Workload& workload,
                                             std::size_t input_rows, Lane& lane);

    std::vector<kernels::Outcome> run_in_lane(const kernels::Workload& workload,
                                              std::span<const kernels::Arguments> batch);

    const DeviceContext& context_;
    Build build_;
    /// So many steps or slices keep the device busy.
    std::size_t busy_units_;
    /// A batch's scratch stays under so many bytes, if one vector's does.
    std::size_t most_scratch_;
    /// It tells this pass's copies of a workload from any other's.
    std::shared_ptr<const void> identity_ = std::make_shared<char>();

    Batcher<kernels::Arguments, kernels::Outcome> batcher_;
    std::mutex program_mutex_;
    std::shared_ptr<const Built> program_;
    mutable std::mutex lane_mutex_;
    std::vector<std::unique_ptr<Lane>> idle_;
};

}  // namespace mws::cl
