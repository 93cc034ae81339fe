#include "kernels/cpu_paths.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "common/error.hpp"
#include "kernels/cpu_kernels.hpp"

// clang-format off
namespace mws::kernels {
namespace reference { extern const CpuKernels entry_points; }
namespace x87 { extern const CpuKernels entry_points; }
namespace sse2 { extern const CpuKernels entry_points; }
namespace sse3 { extern const CpuKernels entry_points; }
namespace sse41 { extern const CpuKernels entry_points; }
namespace avx { extern const CpuKernels entry_points; }
namespace avx2 { extern const CpuKernels entry_points; }
namespace avx512 { extern const CpuKernels entry_points; }
namespace neon { extern const CpuKernels entry_points; }
}  // namespace mws::kernels
// clang-format on

// Each stands for a row's last two fields. The CPU's features include the operating system's
// support for their registers.
#if defined(__x86_64__) || defined(__i386__)
#define MWS_ON_X86(isa, usable) static_cast<bool>(usable), &isa::entry_points
#else
#define MWS_ON_X86(isa, usable) false, nullptr
#endif
#if defined(__aarch64__)
#define MWS_ON_ARM(isa) true, &isa::entry_points
#else
#define MWS_ON_ARM(isa) false, nullptr
#endif

namespace mws::kernels {

std::span<const CpuPath> cpu_paths() {
    static const std::array<CpuPath, 9> paths{{
        {"scalar", "scalar", true, &reference::entry_points},
        {"x87", "x87", MWS_ON_X86(x87, true)},
        {"sse2", "SSE2", MWS_ON_X86(sse2, __builtin_cpu_supports("sse2"))},
        {"sse3", "SSE3", MWS_ON_X86(sse3, __builtin_cpu_supports("sse3"))},
        {"sse4.1", "SSE4.1", MWS_ON_X86(sse41, __builtin_cpu_supports("sse4.1"))},
        {"avx", "AVX", MWS_ON_X86(avx, __builtin_cpu_supports("avx"))},
        {"avx2", "AVX2",
         MWS_ON_X86(avx2, __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))},
        {"avx512", "AVX-512", MWS_ON_X86(avx512, __builtin_cpu_supports("avx512f"))},
        {"neon", "NEON", MWS_ON_ARM(neon)},
    }};
    return paths;
}

const CpuPath& choose_cpu_path(std::span<const std::string> names, std::span<const CpuPath> paths) {
    for (const std::string& name : names) {
        if (std::ranges::find(paths, name, &CpuPath::name) == paths.end()) {
            throw InputError(fmt::format("there is no CPU path called '{}'", name));
        }
    }
    const CpuPath* chosen = nullptr;
    std::string refused;
    for (const CpuPath& path : paths) {
        if (!names.empty() && std::ranges::find(names, path.name) == names.end()) {
            continue;
        }
        if (path.usable) {
            chosen = &path;
        } else {
            refused += fmt::format("{}{}", refused.empty() ? "" : " or ", path.title);
        }
    }
    if (chosen == nullptr) {
        throw InputError(fmt::format("this machine cannot run the {} path", refused));
    }
    return *chosen;
}

}  // namespace mws::kernels
