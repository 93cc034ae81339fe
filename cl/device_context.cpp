#include "cl/device_context.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "kernels/backend.hpp"

namespace mws::cl {
namespace {

/// Calls one of the clCreate functions, whose last argument receives the status.
template <class Create, class... Arguments>
auto create(std::string_view action, Create function, Arguments... arguments) {
    cl_int status = CL_SUCCESS;
    const auto object = function(arguments..., &status);
    check(status, action);
    return object;
}

void sleep_seconds(double seconds) {
    std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
}

bool has_finished(cl_event event) {
    const auto status =
        query_value<cl_int>(api().clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
    check(std::min(status, CL_SUCCESS), "a kernel");
    return status == CL_COMPLETE;
}

void wait_for(cl_event event, const Wait& wait) {
    sleep_seconds(wait.sleep);
    while (wait.poll_interval > 0 && !has_finished(event)) {
        sleep_seconds(wait.poll_interval);
    }
    check(api().clWaitForEvents(1, &event), "a kernel");
}

}  // namespace

DeviceContext::DeviceContext(const Device& device, const Pacing& pacing)
    : device_(device.id),
      pacing_(pacing),
      context_(create("opening the device", api().clCreateContext, nullptr, 1, &device_, nullptr,
                      nullptr)),
      queue_(new_queue(CL_QUEUE_PROFILING_ENABLE)) {}

Queue DeviceContext::new_queue(cl_command_queue_properties properties) const {
    return Queue(create("creating a queue", api().clCreateCommandQueue, context_.get(), device_,
                        properties));
}

Program DeviceContext::build_source(std::string_view source, const std::string& options) const {
    const char* text = source.data();
    const std::size_t size = source.size();
    Program program(create("loading the kernels", api().clCreateProgramWithSource, context_.get(),
                           1, &text, &size));
    build(program, options);
    return program;
}

Program DeviceContext::build_binary(std::string_view binary, const std::string& options) const {
    const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
    const std::size_t size = binary.size();
    Program program(create("loading a binary", api().clCreateProgramWithBinary, context_.get(), 1,
                           &device_, &size, &bytes, nullptr));
    build(program, options);
    return program;
}

void DeviceContext::build(const Program& program, const std::string& options) const {
    const cl_int status =
        api().clBuildProgram(program.get(), 1, &device_, options.c_str(), nullptr, nullptr);
    if (status != CL_SUCCESS) {
        throw kernels::BackendError(fmt::format(
            "building the kernels failed with OpenCL error {}. The compiler's log:\n{}", status,
            query_text(api().clGetProgramBuildInfo, program.get(), device_, CL_PROGRAM_BUILD_LOG)));
    }
}

Buffer DeviceContext::allocate(std::size_t bytes) const {
    return Buffer(create("allocating memory", api().clCreateBuffer, context_.get(),
                         CL_MEM_READ_WRITE, std::max(bytes, sizeof(double)), nullptr));
}

void DeviceContext::write(cl_mem buffer, std::span<const std::byte> bytes) const {
    write_buffer(queue_, buffer, bytes, CL_TRUE);
}

std::vector<double> DeviceContext::read(cl_mem buffer, std::size_t count) const {
    std::vector<double> values(count);
    read_buffer(queue_, buffer, std::as_writable_bytes(std::span(values)));
    return values;
}

void DeviceContext::run(const Kernel& kernel, Pacer& pacer, std::size_t groups, double group_work,
                        const std::function<void(std::size_t, std::size_t)>& prepare) {
    for (std::size_t first = 0; first < groups;) {
        const std::size_t count = pacer.next_launch(pacing_, groups - first, group_work);
        const double work = static_cast<double>(count) * group_work;
        prepare(first, count);
        const double seconds =
            launch(kernel, count, plan_wait(pacing_, pacer.expected_seconds(work)));
        pacer.record(work, seconds);
        usage_.add({1, seconds, seconds});
        first += count;
    }
}

double DeviceContext::launch(const Kernel& kernel, std::size_t groups, const Wait& wait) const {
    const std::size_t items = groups * group_size;
    cl_event launched = nullptr;
    check(api().clEnqueueNDRangeKernel(queue_.get(), kernel.get(), 1, nullptr, &items, &group_size,
                                       0, nullptr, &launched),
          "launching a kernel");
    const Event owner(launched);
    check(api().clFlush(queue_.get()), "launching a kernel");
    wait_for(launched, wait);
    const auto info = api().clGetEventProfilingInfo;
    const auto start = query_value<cl_ulong>(info, launched, CL_PROFILING_COMMAND_START);
    const auto end = query_value<cl_ulong>(info, launched, CL_PROFILING_COMMAND_END);
    return end > start ? 1e-9 * static_cast<double>(end - start) : 0;
}

cl_mem Scratch::reserve(const DeviceContext& context, std::size_t bytes) {
    if (!buffer_ || bytes > capacity_) {
        buffer_.reset();
        // Allocating is slow, and sizes tend to creep up.
        capacity_ = std::max(bytes, 2 * capacity_);
        buffer_ = context.allocate(capacity_);
    }
    return buffer_.get();
}

void write_buffer(const Queue& queue, cl_mem buffer, std::span<const std::byte> bytes,
                  cl_bool blocking) {
    if (!bytes.empty()) {
        check(api().clEnqueueWriteBuffer(queue.get(), buffer, blocking, 0, bytes.size(),
                                         bytes.data(), 0, nullptr, nullptr),
              "copying to the device");
    }
}

void read_buffer(const Queue& queue, cl_mem buffer, std::span<std::byte> bytes) {
    if (!bytes.empty()) {
        check(api().clEnqueueReadBuffer(queue.get(), buffer, CL_TRUE, 0, bytes.size(), bytes.data(),
                                        0, nullptr, nullptr),
              "copying from the device");
    }
}

void await_queue(const Queue& queue, const Wait& wait) {
    cl_event marker = nullptr;
    check(api().clEnqueueMarkerWithWaitList(queue.get(), 0, nullptr, &marker),
          "launching a kernel");
    const Event owner(marker);
    check(api().clFlush(queue.get()), "launching a kernel");
    wait_for(marker, wait);
}

std::string binary_of(const Program& program) {
    const auto info = api().clGetProgramInfo;
    std::string binary(query_value<std::size_t>(info, program.get(), CL_PROGRAM_BINARY_SIZES), 0);
    char* bytes = binary.data();
    check(info(program.get(), CL_PROGRAM_BINARIES, sizeof bytes, &bytes, nullptr),
          "reading the binary");
    return binary;
}

Kernel kernel_of(const Program& program, const char* name) {
    return Kernel(create("finding a kernel", api().clCreateKernel, program.get(), name));
}

}  // namespace mws::cl
