// The model in the form that the OpenCL kernels take.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "kernels/density.hpp"

namespace mws::cl {

namespace records {
#include "kernels/opencl/records.h"
}

records::DensityRecord record_of(const kernels::Density& density);

/// All of kernels/opencl, and the options to build it with. They serve every model.
std::string_view kernel_source();
std::string kernel_options();

/// How many parts of `size` it takes to hold `count` things.
constexpr std::size_t parts_for(std::size_t count, std::size_t size) {
    return (count + size - 1) / size;
}

}  // namespace mws::cl
