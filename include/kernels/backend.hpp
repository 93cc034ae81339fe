// What a device must do to evaluate the model.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <vector>

#include "kernels/density.hpp"
#include "kernels/patch.hpp"
#include "kernels/stars.hpp"

namespace mws::kernels {

/// The device failed. The call that threw had no effect, so another back end may repeat it.
class BackendError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Receives a plan's patches in order. Their nodes outlive the call to Backend::sum_plans.
using PatchSink = std::function<void(const Patch& patch)>;

/// Lists the patches of the plan with that index. Threads may call it at once for different plans.
using Planner = std::function<void(std::size_t plan, const PatchSink& sink)>;

struct Arguments;
struct Outcome;
struct Workload;

/// Threads may call a back end at once. Each result depends on its own inputs alone: not on the
/// thread count, nor on what else is in the call.
class Backend {
public:
    virtual ~Backend() = default;

    /// How many vectors a call should hold to keep the device busy.
    [[nodiscard]] virtual std::size_t batch_size() const = 0;

    /// The sums over strips `first` to `first + count - 1`, at [strip * components + component].
    virtual std::vector<double> sum_strips(const StripeFrame& frame, const Patch& grid,
                                           const Densities& densities, std::uint64_t first,
                                           std::size_t count) = 0;

    /// For each density, its sum over the patches of the plan with its index.
    virtual std::vector<double> sum_plans(const StripeFrame& frame,
                                          std::span<const Density> densities,
                                          const Planner& planner) = 0;

    /// The mixtures have the same profile and number of streams. The stars never change, so a
    /// device may keep its copy for as long as it holds the pointer.
    virtual std::vector<StarSums> score_stars(const std::shared_ptr<const StarField>& stars,
                                              std::span<const Mixture> mixtures,
                                              const StarRequest& request) = 0;

    /// The least Routine::work of one vector that gains from it.
    [[nodiscard]] virtual double least_work() const { return 0; }
    /// Runs a survey's routines for each of some vectors. Only the CPU takes double precision.
    virtual std::vector<Outcome> run(const Workload& workload,
                                     std::span<const Arguments> batch) = 0;
};

}  // namespace mws::kernels
