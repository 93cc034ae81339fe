// An OpenCL layer that presents the device beneath it as an NVIDIA GPU, and makes it fail as the
// variable MWS_FAULT says:
//
//     source    the kernels do not compile
//     binary    cached kernels are refused
//     wrong     results are slightly wrong
//     single    the device has no double precision, and refuses source that speaks of it
//     poll      asking whether a launch has finished fails
//     launch    launches take 20 ms at least, and fail once the file separation_checkpoint exists
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <regex>
#include <span>
#include <string_view>
#include <thread>

namespace {

cl_icd_dispatch& driver() {
    static cl_icd_dispatch table;
    return table;
}

bool fault_is(std::string_view name) {
    const char* fault = std::getenv("MWS_FAULT");
    return fault != nullptr && fault == name;
}

template <class Value>
cl_int answer(const Value& value, void* out, std::size_t* size) {
    if (out != nullptr) {
        std::memcpy(out, &value, sizeof value);
    }
    if (size != nullptr) {
        *size = sizeof value;
    }
    return CL_SUCCESS;
}

cl_int device_info(cl_device_id device, cl_device_info name, std::size_t room, void* out,
                   std::size_t* size) {
    if (name == CL_DEVICE_TYPE) {
        return answer<cl_device_type>(CL_DEVICE_TYPE_GPU, out, size);
    }
    if (name == CL_DEVICE_EXTENSIONS && fault_is("single")) {
        return answer("cl_khr_icd", out, size);
    }
    return name == CL_DEVICE_VENDOR ? answer("NVIDIA Corporation", out, size)
                                    : driver().clGetDeviceInfo(device, name, room, out, size);
}

cl_int device_ids(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id* out,
                  cl_uint* count) {
    return (type & CL_DEVICE_TYPE_GPU) != 0
               ? driver().clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, room, out, count)
               : CL_DEVICE_NOT_FOUND;
}

cl_program from_source(cl_context context, cl_uint count, const char** texts,
                       const std::size_t* sizes, cl_int* status) {
    const char* broken = "kernel void broken() { missing_name; }";
    const std::string_view source = sizes != nullptr ? std::string_view(*texts, *sizes) : *texts;
    // A literal without its f is a double too.
    const std::regex doubles(R"(double|fp64|[^\w.]\d+\.\d+(e[-+]?\d+)?[^\w.])");
    return fault_is("source") ||
                   (fault_is("single") && std::regex_search(source.begin(), source.end(), doubles))
               ? driver().clCreateProgramWithSource(context, 1, &broken, nullptr, status)
               : driver().clCreateProgramWithSource(context, count, texts, sizes, status);
}

cl_program from_binary(cl_context context, cl_uint count, const cl_device_id* devices,
                       const std::size_t* sizes, const unsigned char** binaries, cl_int* statuses,
                       cl_int* status) {
    if (fault_is("binary")) {
        *status = CL_INVALID_BINARY;
        return nullptr;
    }
    return driver().clCreateProgramWithBinary(context, count, devices, sizes, binaries, statuses,
                                              status);
}

cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, std::size_t offset,
                   std::size_t size, void* out, cl_uint waits, const cl_event* events,
                   cl_event* event) {
    const cl_int status = driver().clEnqueueReadBuffer(queue, buffer, blocking, offset, size, out,
                                                       waits, events, event);
    // Where they are floats, this spoils every other one.
    for (double& value :
         std::span(static_cast<double*>(out), fault_is("wrong") ? size / sizeof(double) : 0)) {
        value *= 1 + 1e-9;
    }
    return status;
}

template <class... Arguments>
cl_int event_info(Arguments... arguments) {
    return fault_is("poll") ? CL_OUT_OF_RESOURCES : driver().clGetEventInfo(arguments...);
}

template <class... Arguments>
cl_int launch(Arguments... arguments) {
    if (fault_is("launch")) {
        // However fast the device is, a run must last until its first checkpoint is due.
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
        if (std::filesystem::exists("separation_checkpoint")) {
            return CL_OUT_OF_RESOURCES;
        }
    }
    return driver().clEnqueueNDRangeKernel(arguments...);
}

}  // namespace

cl_int clGetLayerInfo(cl_layer_info param_name, std::size_t /*param_value_size*/, void* param_value,
                      std::size_t* param_value_size_ret) {
    return param_name == CL_LAYER_API_VERSION
               ? answer<cl_uint>(CL_LAYER_API_VERSION_100, param_value, param_value_size_ret)
               : CL_INVALID_VALUE;
}

cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch* target_dispatch,
                   cl_uint* num_entries_ret, const cl_icd_dispatch** layer_dispatch_ret) {
    static cl_icd_dispatch layer;
    *num_entries_ret = std::min<cl_uint>(num_entries, sizeof layer / sizeof(void*));
    std::memcpy(&driver(), target_dispatch, *num_entries_ret * sizeof(void*));
    layer = driver();
    layer.clGetDeviceIDs = device_ids;
    layer.clGetDeviceInfo = device_info;
    layer.clCreateProgramWithSource = from_source;
    layer.clCreateProgramWithBinary = from_binary;
    layer.clEnqueueReadBuffer = read_buffer;
    layer.clGetEventInfo = event_info;
    layer.clEnqueueNDRangeKernel = launch;
    *layer_dispatch_ret = &layer;
    return CL_SUCCESS;
}
