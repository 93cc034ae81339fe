#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>

#include "tests/il/driver/objects.hpp"

namespace mws::stand_in {
namespace {

using Table = cl_icd_dispatch;

cl_platform_id pocl_platform() {
    static const std::array found = [] {
        void* library = dlopen(MWS_POCL_LIBRARY, RTLD_NOW | RTLD_LOCAL);
        const auto look_up = reinterpret_cast<void* (*)(const char*)>(
            dlsym(library, "clGetExtensionFunctionAddress"));
        const auto list =
            reinterpret_cast<clIcdGetPlatformIDsKHR_fn>(look_up("clIcdGetPlatformIDsKHR"));
        cl_platform_id id = nullptr;
        list(1, &id, nullptr);
        return std::array{id};
    }();
    return found[0];
}

template <class Handle>
cl_int list_one(Handle handle, cl_uint room, Handle* handles, cl_uint* count) {
    if (room > 0 && handles != nullptr) {
        *handles = handle;
    }
    if (count != nullptr) {
        *count = 1;
    }
    return CL_SUCCESS;
}

cl_int list_platform(cl_uint room, cl_platform_id* platforms, cl_uint* count) {
    static _cl_platform_id platform{{.inner = pocl_platform()}};
    return list_one(&platform, room, platforms, count);
}

cl_int list_device(cl_platform_id, cl_device_type type, cl_uint room, cl_device_id* devices,
                   cl_uint* count) {
    static _cl_device_id device{{.inner = *pocl_device()}};
    return (type & CL_DEVICE_TYPE_GPU) != 0 ? list_one(&device, room, devices, count)
                                            : CL_DEVICE_NOT_FOUND;
}

cl_int describe_platform(cl_platform_id, cl_platform_info query, std::size_t room, void* value,
                         std::size_t* size) {
    const std::map<cl_platform_info, std::string> texts{
        {CL_PLATFORM_NAME, "Stand-in for AMD Accelerated Parallel Processing"},
        {CL_PLATFORM_VENDOR, "Advanced Micro Devices, Inc."},
        {CL_PLATFORM_VERSION, "OpenCL 1.2 stand-in"},
        {CL_PLATFORM_PROFILE, "FULL_PROFILE"},
        {CL_PLATFORM_ICD_SUFFIX_KHR, "AMD"},
        {CL_PLATFORM_EXTENSIONS, "cl_khr_icd " + setting("EXTENSIONS", "cl_amd_offline_devices")}};
    return texts.contains(query) ? answer(texts.at(query) + '\0', room, value, size)
                                 : CL_INVALID_VALUE;
}

cl_int describe_device(cl_device_id device, cl_device_info query, std::size_t room, void* value,
                       std::size_t* size) {
    switch (query) {
        case CL_DEVICE_NAME:
            return answer(std::string(card().device_name) + '\0', room, value, size);
        case CL_DEVICE_VENDOR:
            return describe_platform(nullptr, CL_PLATFORM_VENDOR, room, value, size);
        case CL_DEVICE_TYPE:
            return answer_value(cl_device_type{CL_DEVICE_TYPE_GPU}, room, value, size);
        default:
            return forward<&Table::clGetDeviceInfo>(device, query, room, value, size);
    }
}

void* extension_function(const char* name) {
    const std::map<std::string_view, void*> functions{
        {"clIcdGetPlatformIDsKHR", reinterpret_cast<void*>(list_platform)},
        {"clGetPlatformInfo", reinterpret_cast<void*>(describe_platform)}};
    return functions.contains(name) ? functions.at(name) : nullptr;
}

Table make_dispatch() {
    Table functions{};
    functions.clGetPlatformIDs = list_platform;
    functions.clGetPlatformInfo = describe_platform;
    functions.clGetDeviceIDs = list_device;
    functions.clGetDeviceInfo = describe_device;
    functions.clCreateContext = forward<&Table::clCreateContext>;
    functions.clReleaseContext = release<&Table::clReleaseContext>;
    functions.clCreateCommandQueue = forward<&Table::clCreateCommandQueue>;
    functions.clReleaseCommandQueue = release<&Table::clReleaseCommandQueue>;
    functions.clCreateBuffer = forward<&Table::clCreateBuffer>;
    functions.clEnqueueReadBuffer = forward<&Table::clEnqueueReadBuffer>;
    functions.clEnqueueWriteBuffer = forward<&Table::clEnqueueWriteBuffer>;
    functions.clFlush = forward<&Table::clFlush>;
    functions.clFinish = forward<&Table::clFinish>;
    add_program_functions(functions);
    return functions;
}

}  // namespace

const cl_icd_dispatch& dispatch() {
    static const Table functions = make_dispatch();
    return functions;
}

const cl_icd_dispatch& pocl() { return **reinterpret_cast<const Table* const*>(pocl_platform()); }

const cl_device_id* pocl_device() {
    static const std::array devices = [] {
        cl_device_id id = nullptr;
        pocl().clGetDeviceIDs(pocl_platform(), CL_DEVICE_TYPE_CPU, 1, &id, nullptr);
        return std::array{id};
    }();
    return devices.data();
}

std::string setting(const std::string& name, const std::string& otherwise) {
    const char* value = std::getenv(("STAND_IN_" + name).c_str());
    return value != nullptr ? value : otherwise;
}

const Card& card() {
    const auto* found = std::ranges::find(cards, setting("CARD"), &Card::name);
    return found != std::end(cards) ? *found : cards[0];
}

cl_int answer(std::string_view bytes, std::size_t room, void* value, std::size_t* size) {
    if (value != nullptr && room < bytes.size()) {
        return CL_INVALID_VALUE;
    }
    if (value != nullptr) {
        std::memcpy(value, bytes.data(), bytes.size());
    }
    if (size != nullptr) {
        *size = bytes.size();
    }
    return CL_SUCCESS;
}

}  // namespace mws::stand_in

/// The loader's way in.
extern "C" void* clGetExtensionFunctionAddress(const char* name) {
    return mws::stand_in::extension_function(name);
}
