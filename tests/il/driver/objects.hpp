// A stand-in for AMD's OpenCL driver, for the ICD loader. It presents one card, runs IL binaries in
// the interpreter, and passes everything else on to PoCL. docs/amd-il.md lists its settings.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_icd.h>

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "tests/il/amd_binary.hpp"

namespace mws::stand_in {

/// The loader finds the driver's functions through the first field of every object.
const cl_icd_dispatch& dispatch();
const cl_icd_dispatch& pocl();

template <class Handle>
struct Wrapper {
    const cl_icd_dispatch* functions = &dispatch();
    /// PoCL's object. A program or a kernel in IL has none.
    Handle inner = nullptr;
};

}  // namespace mws::stand_in

// The headers leave these types to the driver. Buffers and events are PoCL's own.
// NOLINTBEGIN(readability-identifier-naming)
struct _cl_platform_id : mws::stand_in::Wrapper<cl_platform_id> {};
struct _cl_device_id : mws::stand_in::Wrapper<cl_device_id> {};
struct _cl_context : mws::stand_in::Wrapper<cl_context> {};
struct _cl_command_queue : mws::stand_in::Wrapper<cl_command_queue> {};

struct _cl_program : mws::stand_in::Wrapper<cl_program> {
    std::string source;
    /// These three are for IL.
    std::string binary;
    std::string log;
    std::shared_ptr<const mws::stand_in::LoadedKernel> loaded;
};

struct _cl_kernel : mws::stand_in::Wrapper<cl_kernel> {
    /// These three are for IL. A scalar's buffer is null.
    std::shared_ptr<const mws::stand_in::LoadedKernel> loaded;
    std::vector<mws::stand_in::KernelArgument> arguments;
    std::vector<cl_mem> buffers;
};
// NOLINTEND(readability-identifier-naming)

namespace mws::stand_in {

/// The environment variable STAND_IN_name, or `otherwise`.
std::string setting(const std::string& name, const std::string& otherwise = "");
const Card& card();
/// The list of devices that PoCL gets in place of ours.
const cl_device_id* pocl_device();

/// The end of a clGet...Info function.
cl_int answer(std::string_view bytes, std::size_t room, void* value, std::size_t* size);

template <class Value>
cl_int answer_value(Value number, std::size_t room, void* value, std::size_t* size) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): a handle is answered as the pointer itself.
    return answer({reinterpret_cast<const char*>(&number), sizeof number}, room, value, size);
}

template <class Value>
concept Wrapped = requires(Value value) { value->inner; };

template <class Value>
auto unwrapped(Value value) {
    if constexpr (Wrapped<Value>) {
        return value == nullptr ? value : value->inner;
    } else if constexpr (std::is_same_v<Value, const cl_device_id*>) {
        return value == nullptr ? value : pocl_device();
    } else {
        return value;
    }
}

/// Calls PoCL's function with its own objects, and wraps a new one.
template <auto entry, class... Arguments>
auto forward(Arguments... arguments) {
    auto result = (pocl().*entry)(unwrapped(arguments)...);
    if constexpr (Wrapped<decltype(result)>) {
        if (result != nullptr) {
            auto* wrapper = new std::remove_pointer_t<decltype(result)>;
            wrapper->inner = std::exchange(result, wrapper);
        }
    }
    return result;
}

/// Nothing is retained, so one release ends an object.
template <auto entry, class Handle>
cl_int release(Handle handle) {
    const std::unique_ptr<std::remove_pointer_t<Handle>> owner(handle);
    return handle->inner != nullptr ? forward<entry>(handle) : CL_SUCCESS;
}

/// Sets the functions of programs and kernels.
void add_program_functions(cl_icd_dispatch& functions);

}  // namespace mws::stand_in
