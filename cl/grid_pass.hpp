#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "cl/paced_kernel.hpp"
#include "kernels/density.hpp"
#include "kernels/patch.hpp"

namespace mws::cl {

/// Sums strips of the full grid on the device.
class GridPass {
public:
    GridPass(DeviceContext& context, const Program& program);

    /// Implements kernels::Backend::sum_strips.
    std::vector<double> run(const kernels::StripeFrame& frame, const kernels::Patch& grid,
                            const kernels::Densities& densities, std::uint64_t first,
                            std::size_t count);

private:
    DeviceContext& context_;
    PacedKernel kernel_;
    RunSums sums_;
    Scratch frame_, densities_, mu_, nu_, radial_;
};

}  // namespace mws::cl
