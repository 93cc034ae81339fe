#include "kernels/cpu_paths.hpp"

#include <fmt/format.h>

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

// The last two fields of a CpuPath. The build sets MWS_BUILT_isa to 1 or 0.
#define MWS_PATH(isa, supported) \
    (MWS_BUILT_##isa != 0 && (supported)), (MWS_BUILT_##isa != 0 ? &isa::entry_points : nullptr)

// This includes the operating system's support for the feature's registers.
#if defined(__x86_64__) || defined(__i386__)
#define MWS_X86_HAS(feature) (__builtin_cpu_supports(feature) != 0)
#else
#define MWS_X86_HAS(feature) false
#endif

namespace mws::kernels {

std::span<const CpuPath> cpu_paths() {
    static const std::array<CpuPath, 9> paths{{
        {"scalar", "scalar", true, &reference::entry_points},
        {"x87", "x87", MWS_PATH(x87, true)},
        {"sse2", "SSE2", MWS_PATH(sse2, MWS_X86_HAS("sse2"))},
        {"sse3", "SSE3", MWS_PATH(sse3, MWS_X86_HAS("sse3"))},
        {"sse4.1", "SSE4.1", MWS_PATH(sse41, MWS_X86_HAS("sse4.1"))},
        {"avx", "AVX", MWS_PATH(avx, MWS_X86_HAS("avx"))},
        {"avx2", "AVX2", MWS_PATH(avx2, MWS_X86_HAS("avx2") && MWS_X86_HAS("fma"))},
        {"avx512", "AVX-512", MWS_PATH(avx512, MWS_X86_HAS("avx512f"))},
        {"neon", "NEON", MWS_PATH(neon, true)},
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
