#include "cl/api.hpp"

#include <fmt/format.h>

#include "common/platform/platform.hpp"
#include "kernels/backend.hpp"

namespace mws::cl {
namespace {

Api open_loader() {
    Api functions{};
    try {
#define MWS_CL_LOOK_UP(name) \
    functions.cl##name =     \
        reinterpret_cast<decltype(Api::cl##name)>(platform::opencl_function("cl" #name));
        MWS_CL_FUNCTIONS(MWS_CL_LOOK_UP)
#undef MWS_CL_LOOK_UP
    } catch (const std::runtime_error& error) {
        throw kernels::BackendError(fmt::format("OpenCL is not installed: {}", error.what()));
    }
    return functions;
}

/// Explains the errors that a user can act on.
std::string_view meaning_of(cl_int status) {
    switch (status) {
        case CL_DEVICE_NOT_AVAILABLE:
            return " (the device is not available)";
        case CL_MEM_OBJECT_ALLOCATION_FAILURE:
        case CL_INVALID_BUFFER_SIZE:
            return " (the device has too little memory)";
        case CL_OUT_OF_RESOURCES:
            return " (the device is out of resources, or was reset)";
        case CL_OUT_OF_HOST_MEMORY:
            return " (the host is out of memory)";
        default:
            return "";
    }
}

}  // namespace

const Api& api() {
    static const Api functions = open_loader();
    return functions;
}

void check(cl_int status, std::string_view action) {
    if (status != CL_SUCCESS) {
        throw kernels::BackendError(
            fmt::format("{} failed with OpenCL error {}{}", action, status, meaning_of(status)));
    }
}

}  // namespace mws::cl
