// A workload as a device takes it: all steps that can run at once are one launch.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "kernels/routine.hpp"

namespace mws::cl {

struct Schedule {
    /// The workload must be in floats. `number_of` gives a formula's number in the program.
    /// Throws BackendError if it is too large to address.
    Schedule(const kernels::Workload& workload,
             const std::function<std::uint32_t(const kernels::Formula&)>& number_of,
             std::size_t input_rows);

    enum Kernel : std::uint8_t { formulas, linear, totals, kernel_count };
    struct Launch {
        Kernel kernel;
        /// The place of its first record, and their number.
        std::uint32_t first;
        std::uint32_t count;
    };

    /// Each needs all before it.
    std::vector<Launch> launches;
    /// Those of kernels/opencl/routine_records.h.
    std::vector<std::uint32_t> records;
    /// What the constants consist of, in order.
    std::vector<std::span<const std::byte>> constants;
    /// In floats, for one vector. Its arguments are the input rows and then the uniforms, and its
    /// results the totals and then the output rows.
    std::size_t constant_size = 0;
    std::size_t scratch_size = 0;
    std::size_t first_output = 0;
    std::size_t result_size = 0;
    double work = 0;
};

}  // namespace mws::cl
