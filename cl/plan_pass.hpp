#pragma once

#include <vector>

#include "cl/paced_kernel.hpp"
#include "cl/plan_batch.hpp"

namespace mws::cl {

/// Sums the patches of the fast rules on the device.
class PlanPass {
public:
    PlanPass(DeviceContext& context, const Program& program)
        : context_(context), kernel_(context, program, "sum_parcels") {}

    /// The sum of each of the batch's groups.
    std::vector<double> run(const kernels::StripeFrame& frame, const PlanBatch& batch);

private:
    DeviceContext& context_;
    PacedKernel kernel_;
    Scratch frame_, densities_, parcels_, pieces_, angles_, radial_, parts_;
};

}  // namespace mws::cl
