// One device, opened: its programs, memory and launches. Every failure is a BackendError.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cl/api.hpp"
#include "cl/devices.hpp"
#include "cl/pacing.hpp"

namespace mws::cl {

/// What the device has done, by its own clock.
struct Usage {
    std::uint64_t launches = 0;
    double seconds = 0;
    double longest_launch = 0;

    void add(const Usage& more) {
        *this = {launches + more.launches, seconds + more.seconds,
                 std::max(longest_launch, more.longest_launch)};
    }
};

/// One thread at a time may write, read or run. Each call returns when the device has finished.
class DeviceContext {
public:
    DeviceContext(const Device& device, const Pacing& pacing);

    /// The error for a failed build carries the compiler's log.
    [[nodiscard]] Program build_source(std::string_view source, const std::string& options) const;
    [[nodiscard]] Program build_binary(std::string_view binary, const std::string& options) const;

    /// For a thread that launches kernels by itself.
    [[nodiscard]] Queue new_queue(cl_command_queue_properties properties = 0) const;
    [[nodiscard]] const Pacing& pacing() const { return pacing_; }

    /// Its contents are undefined.
    [[nodiscard]] Buffer allocate(std::size_t bytes) const;
    void write(cl_mem buffer, std::span<const std::byte> bytes) const;
    [[nodiscard]] std::vector<double> read(cl_mem buffer, std::size_t count) const;

    /// Runs `groups` groups of group_size items, in launches that keep to the pacing. Before each,
    /// `prepare` gets its first group and its number of groups; the launch's own ids start at 0.
    void run(const Kernel& kernel, Pacer& pacer, std::size_t groups, double group_work,
             const std::function<void(std::size_t first, std::size_t count)>& prepare);

    [[nodiscard]] const Usage& usage() const { return usage_; }

private:
    void build(const Program& program, const std::string& options) const;
    /// Returns the seconds that it took.
    [[nodiscard]] double launch(const Kernel& kernel, std::size_t groups, const Wait& wait) const;

    cl_device_id device_;
    Pacing pacing_;
    Handle<cl_context, &Api::clReleaseContext> context_;
    Queue queue_;
    Usage usage_;
};

/// Device memory that grows to what is asked of it, and is otherwise reused.
class Scratch {
public:
    /// The contents are undefined.
    cl_mem reserve(const DeviceContext& context, std::size_t bytes);

    template <class Range>
    cl_mem fill(const DeviceContext& context, const Range& values) {
        const std::span<const std::byte> bytes = std::as_bytes(std::span(values));
        context.write(reserve(context, bytes.size()), bytes);
        return get();
    }

    [[nodiscard]] cl_mem get() const { return buffer_.get(); }

private:
    Buffer buffer_;
    std::size_t capacity_ = 0;
};

/// Unless it is `blocking`, the bytes must last until the queue has been awaited.
void write_buffer(const Queue& queue, cl_mem buffer, std::span<const std::byte> bytes,
                  cl_bool blocking);
void read_buffer(const Queue& queue, cl_mem buffer, std::span<std::byte> bytes);
/// Until all that it has been given is done.
void await_queue(const Queue& queue, const Wait& wait);

std::string binary_of(const Program& program);
Kernel kernel_of(const Program& program, const char* name);

/// Buffers are given as cl_mem, and numbers in the type that the kernel declares.
template <class Value>
void set_argument(const Kernel& kernel, cl_uint index, const Value& value) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): a cl_mem is passed as the pointer itself.
    check(api().clSetKernelArg(kernel.get(), index, sizeof(Value), &value), "setting an argument");
}

template <class... Values>
void set_arguments(const Kernel& kernel, const Values&... values) {
    cl_uint index = 0;
    (set_argument(kernel, index++, values), ...);
}

}  // namespace mws::cl
