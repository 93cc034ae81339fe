// Opens an OpenCL device for an engine. The loader itself is opened only then.
#include "cl/backend.hpp"
#include "cl/choice.hpp"
#include "python/binding/engine.hpp"

namespace mws::python {
namespace {

std::vector<cl::Platform> own_platforms() {
    // A driver's threads do not survive a fork, so a child's calls would wait for ever.
    static const auto opener = platform::process_id();
    if (opener != platform::process_id()) {
        throw kernels::BackendError(
            "OpenCL was opened before this process was forked; start workers with \"spawn\"");
    }
    return cl::list_platforms();
}

}  // namespace

Device open_device(const Likelihood& likelihood, std::optional<std::size_t> platform,
                   std::optional<std::size_t> device, bool takes_all_work) {
    const std::vector<cl::Platform> platforms = own_platforms();
    const cl::DeviceChoice choice = cl::choose_device(
        platforms,
        {.platform = platform, .device = device, .needs_doubles = likelihood.needs_doubles()});
    const cl::Device& chosen = platforms[choice.platform].devices[choice.device];
    return {cl::open_backend(
                chosen, likelihood.settings().cpu,
                {.cache_folder = cl::usual_cache_folder(), .takes_all_work = takes_all_work}),
            chosen.name};
}

std::string list_devices() { return cl::describe(own_platforms()); }

}  // namespace mws::python
