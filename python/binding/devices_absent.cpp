// The devices of a build without OpenCL.
#include "python/binding/engine.hpp"

namespace mws::python {

Device open_device(const Likelihood& /*likelihood*/, std::optional<std::size_t> /*platform*/,
                   std::optional<std::size_t> /*device*/, bool /*takes_all_work*/) {
    return {nullptr, list_devices()};
}

std::string list_devices() { throw kernels::BackendError("this package was built without OpenCL"); }

}  // namespace mws::python
