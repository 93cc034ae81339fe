#pragma once

#include "kernels/constants.hpp"
#include "kernels/cpu_backend.hpp"

namespace mws::survey {

using kernels::Precision;

/// Where the sums run. What is too thin for floats always takes doubles on the CPU.
struct Hardware {
    /// Implicit, since most callers want just this.
    Hardware(kernels::CpuBackend& own_cpu, Precision own_precision = Precision::doubles,
             kernels::Backend* own_device = nullptr)
        : cpu(own_cpu), precision(own_precision), device(own_device) {}

    kernels::CpuBackend& cpu;
    Precision precision;
    /// If set, it runs what takes floats and is large enough to gain.
    kernels::Backend* device;
    /// The work is a part of a long batch, so it gains however small it is.
    bool in_bulk = false;
};

/// As CpuBackend::for_each, for the vectors of a batch. A single one leaves the threads to its
/// sums.
inline void for_each_vector(kernels::CpuBackend& cpu, std::size_t count,
                            const std::function<void(std::size_t)>& body) {
    count == 1 ? body(0) : cpu.for_each(count, body);
}

}  // namespace mws::survey
