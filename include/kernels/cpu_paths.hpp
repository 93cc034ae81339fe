// The table of CPU paths, which the choice of a path, the reports and the tests all use.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace mws::kernels {

struct CpuKernels;

struct CpuPath {
    /// As in --force-NAME and in JSON: scalar, x87, sse2, sse3, sse4.1, avx, avx2, avx512, neon.
    std::string_view name;
    /// As in "Using TITLE path".
    std::string_view title;
    /// Whether this build has the path, and this CPU and operating system can run it.
    bool usable;
    /// Null where the build leaves the path out, as it does those of other architectures.
    const CpuKernels* kernels;
};

/// Every path of every architecture, slowest first.
std::span<const CpuPath> cpu_paths();

/// The fastest usable path among those named, or among all if none is.
/// Throws InputError for an unknown name, or if none of them is usable.
const CpuPath& choose_cpu_path(std::span<const std::string> names = {},
                               std::span<const CpuPath> paths = cpu_paths());

}  // namespace mws::kernels
