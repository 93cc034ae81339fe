// The GPU commands of a build without OpenCL.
#include "separation/commands/devices/gpu.hpp"

namespace mws {

namespace {
constexpr const char* no_opencl = "this program was built without OpenCL";
}

OpenedDevice open_device(Invocation& /*invocation*/, const GpuOptions& /*options*/,
                         const Likelihood& /*cpu*/) {
    throw kernels::BackendError(no_opencl);
}

std::string list_devices() { throw InputError(no_opencl); }

}  // namespace mws
