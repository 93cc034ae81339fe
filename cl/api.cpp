#include "cl/api.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include "kernels/backend.hpp"

namespace mws::cl {
namespace {

constexpr const char* loader_name = "libOpenCL.so.1";

template <class Function>
void look_up(void* library, const char* name, Function& function) {
    function = reinterpret_cast<Function>(dlsym(library, name));
    if (function == nullptr) {
        throw kernels::BackendError(fmt::format("{} has no {}", loader_name, name));
    }
}

/// The library is never closed, because drivers leave threads running in it.
Api open_loader() {
    void* library = dlopen(loader_name, RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) {
        throw kernels::BackendError(fmt::format("OpenCL is not installed: {}", dlerror()));
    }
    Api functions{};
#define MWS_CL_LOOK_UP(name) look_up(library, "cl" #name, functions.cl##name);
    MWS_CL_FUNCTIONS(MWS_CL_LOOK_UP)
#undef MWS_CL_LOOK_UP
    return functions;
}

/// Of the errors that a user can act on.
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
