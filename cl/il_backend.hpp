// The integrals in AMD IL, for the cards whose drivers take it.
#pragma once

#include <memory>

#include "cl/devices.hpp"
#include "cl/pacing.hpp"
#include "common/error.hpp"
#include "kernels/backend.hpp"

namespace mws::cl {

struct IlSettings {
    Pacing pacing;
    /// --force-no-il-kernel.
    bool forbidden = false;
    /// The back end that each kernel is checked against before its first use.
    std::shared_ptr<kernels::Backend> cpu;
    /// Receives the warning about a fallback to OpenCL C.
    Warn warn;
    /// Receives the reason why IL is or is not used, and the result of each kernel's check.
    Warn detail;
};

/// Returns a back end that sums both quadratures' integrals in IL, or `opencl_c` itself if IL does
/// not apply to the device or the densities. The stars always go to `opencl_c`, and so does
/// everything from the IL kernel's first failure on.
std::shared_ptr<kernels::Backend> with_il_kernel(std::shared_ptr<kernels::Backend> opencl_c,
                                                 const Platform& platform, const Device& device,
                                                 const kernels::Densities& densities,
                                                 IlSettings settings);

}  // namespace mws::cl
