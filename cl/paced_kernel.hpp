// The kernels of kernels/opencl, as the host calls them.
#pragma once

#include <cstddef>
#include <vector>

#include "cl/device_context.hpp"

namespace mws::cl {

/// A kernel whose first argument is the launch's first group, with what is known of its speed.
class PacedKernel {
public:
    PacedKernel(DeviceContext& context, const Program& program, const char* name)
        : context_(context), kernel_(kernel_of(program, name)) {}

    template <class... Values>
    void run(std::size_t groups, double group_work, const Values&... arguments) {
        context_.run(kernel_, pacer_, groups, group_work, [&](std::size_t first, std::size_t) {
            set_arguments(kernel_, static_cast<cl_uint>(first), arguments...);
        });
    }

private:
    DeviceContext& context_;
    Kernel kernel_;
    Pacer pacer_;
};

/// Holds the parts that a kernel's groups leave, and adds them up in runs of equal length.
class RunSums {
public:
    RunSums(DeviceContext& context, const Program& program)
        : context_(context), kernel_(context, program, "sum_runs") {}

    /// How many items of `parts` doubles each to process at a time, so that memory stays bounded.
    static std::size_t bundles_at_once(std::size_t parts) { return 1 + (1 << 21) / parts; }

    /// `produce` gets the buffer that it must fill with `runs` times `length` parts.
    template <class Produce>
    std::vector<double> sum(std::size_t runs, std::size_t length, const Produce& produce) {
        cl_mem parts = parts_.reserve(context_, runs * length * sizeof(double));
        cl_mem sums = sums_.reserve(context_, runs * sizeof(double));
        produce(parts);
        kernel_.run(runs, static_cast<double>(length + group_size), parts,
                    static_cast<cl_uint>(length), sums);
        return context_.read(sums, runs);
    }

private:
    DeviceContext& context_;
    PacedKernel kernel_;
    Scratch parts_;
    Scratch sums_;
};

}  // namespace mws::cl
