// Plain loops, vectorised by the compiler for a path's registers.
#pragma once

#include "kernels/cpu_paths.hpp"

namespace mws::kernels {

// Each of these inlines all that `work` calls, so no wide instruction reaches shared code.
template <class Work>
[[gnu::flatten]] void on_any_registers(const Work& work) {
    work();
}

#if defined(__x86_64__)
template <class Work>
[[gnu::flatten, gnu::target("avx2,fma")]] void on_avx2_registers(const Work& work) {
    work();
}

template <class Work>
[[gnu::flatten, gnu::target("avx512f,fma")]] void on_avx512_registers(const Work& work) {
    work();
}
#endif

template <class Work>
void vectorised([[maybe_unused]] const CpuPath& path, const Work& work) {
#if defined(MWS_PLAIN_LOOPS)
    work();
#else
#if defined(__x86_64__) && !defined(MWS_WITHOUT_AVX512)
    if (path.name == "avx512") {
        return on_avx512_registers(work);
    }
#endif
#if defined(__x86_64__) && !defined(MWS_WITHOUT_AVX2)
    if (path.name == "avx2") {
        return on_avx2_registers(work);
    }
#endif
    on_any_registers(work);
#endif
}

}  // namespace mws::kernels
