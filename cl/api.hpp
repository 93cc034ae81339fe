// The OpenCL 1.2 entry points. They are looked up at run time, so that the program also starts on
// hosts without OpenCL.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

// clang-format off
#define MWS_CL_FUNCTIONS(X) \
    X(BuildProgram) X(CreateBuffer) X(CreateCommandQueue) X(CreateContext) X(CreateKernel) \
    X(CreateProgramWithBinary) X(CreateProgramWithSource) X(EnqueueNDRangeKernel) \
    X(EnqueueMarkerWithWaitList) X(EnqueueReadBuffer) X(EnqueueWriteBuffer) X(Finish) X(Flush) \
    X(GetDeviceIDs) X(GetDeviceInfo) \
    X(GetEventInfo) X(GetEventProfilingInfo) X(GetPlatformIDs) X(GetPlatformInfo) \
    X(GetProgramBuildInfo) X(GetProgramInfo) X(ReleaseCommandQueue) X(ReleaseContext) \
    X(ReleaseEvent) X(ReleaseKernel) X(ReleaseMemObject) X(ReleaseProgram) X(SetKernelArg) \
    X(WaitForEvents)
// clang-format on

namespace mws::cl {

struct Api {
#define MWS_CL_DECLARE(name) decltype(&::cl##name) cl##name;
    MWS_CL_FUNCTIONS(MWS_CL_DECLARE)
#undef MWS_CL_DECLARE
};

/// Opens the ICD loader on first use. Throws BackendError if there is none.
const Api& api();

/// Throws BackendError, saying that `action` failed, unless `status` is CL_SUCCESS.
void check(cl_int status, std::string_view action);

template <auto release>
struct Releaser {
    template <class Object>
    void operator()(Object object) const {
        (api().*release)(object);
    }
};

/// Owns an OpenCL object.
template <class Object, auto release>
using Handle = std::unique_ptr<std::remove_pointer_t<Object>, Releaser<release>>;

using Buffer = Handle<cl_mem, &Api::clReleaseMemObject>;
using Event = Handle<cl_event, &Api::clReleaseEvent>;
using Kernel = Handle<cl_kernel, &Api::clReleaseKernel>;
using Queue = Handle<cl_command_queue, &Api::clReleaseCommandQueue>;
using Program = Handle<cl_program, &Api::clReleaseProgram>;

/// Asks one of the clGet...Info functions for a number; `subject` is its leading arguments.
template <class Value, class Query, class... Subject>
Value query_value(Query query, Subject... subject) {
    Value value{};
    check(query(subject..., sizeof value, &value, nullptr), "a query");
    return value;
}

/// Like query_value, for a text.
template <class Query, class... Subject>
std::string query_text(Query query, Subject... subject) {
    std::size_t size = 0;
    check(query(subject..., 0, nullptr, &size), "a query");
    std::string text(size, '\0');
    check(query(subject..., size, text.data(), nullptr), "a query");
    text.erase(text.find_last_not_of(std::string_view(" \n\0", 3)) + 1);
    return text;
}

}  // namespace mws::cl
