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
    /// What each kernel is checked against before its first use.
    std::shared_ptr<kernels::Backend> cpu;
    /// Hears of a fallback.
    Warn warn;
    /// Hears why IL is or is not used, and how each kernel fared in its check.
    Warn detail;
};

/// Where the IL kernel applies to the device and to a model with these densities, a back end that
/// sums both quadratures' integrals with it; elsewhere `opencl_c` itself. The stars always go to
/// `opencl_c`, and so does everything from the IL kernel's first failure on.
std::shared_ptr<kernels::Backend> with_il_kernel(std::shared_ptr<kernels::Backend> opencl_c,
                                                 const Platform& platform, const Device& device,
                                                 const kernels::Densities& densities,
                                                 IlSettings settings);

}  // namespace mws::cl
