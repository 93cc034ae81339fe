// The model in the form that the OpenCL kernels take.
#pragma once

#include <cstddef>
#include <string>

#include "kernels/density.hpp"

namespace mws::cl {

namespace records {
#include "kernels/opencl/records.h"
}

records::DensityRecord record_of(const kernels::Density& density);

/// The program of kernels/opencl, after the constants that it takes from the host. It serves every
/// model, and needs no options.
std::string kernel_source();

/// How many parts of `size` it takes to hold `count` things.
constexpr std::size_t parts_for(std::size_t count, std::size_t size) {
    return (count + size - 1) / size;
}

}  // namespace mws::cl
