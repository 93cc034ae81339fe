// In a build without IL, every device runs the OpenCL C kernels.
#include "cl/il_backend.hpp"

namespace mws::cl {

std::shared_ptr<kernels::Backend> with_il_kernel(
    std::shared_ptr<kernels::Backend> opencl_c, const Platform& /*platform*/,
    const Device& /*device*/, const kernels::Densities& /*densities*/,
    // NOLINTNEXTLINE(performance-unnecessary-value-param)
    IlSettings settings) {
    settings.detail("Not using the IL kernel: this program was built without it");
    return opencl_c;
}

}  // namespace mws::cl
