// One register of the instruction set that this file is being compiled for.
//
// Everything under kernels/simd lives in the namespace MWS_ISA, which differs for each compilation.
// Otherwise the linker could hand an AVX copy of an inline function to code for an older CPU.
#pragma once

#include <cstddef>
#include <cstdint>

#if defined(MWS_ISA_SCALAR_REGISTERS)
#define MWS_LANES 1
#elif defined(__AVX512F__)
#define MWS_LANES 8
#define MWS_X86(operation) _mm512_##operation##_pd
#define MWS_X86_FLOATS(operation) _mm512_##operation##_ps
#elif defined(__AVX__)
#define MWS_LANES 4
#define MWS_X86(operation) _mm256_##operation##_pd
#define MWS_X86_FLOATS(operation) _mm256_##operation##_ps
#elif defined(__SSE2__)
#define MWS_LANES 2
#define MWS_X86(operation) _mm_##operation##_pd
#define MWS_X86_FLOATS(operation) _mm_##operation##_ps
#else
#define MWS_LANES 2
#define MWS_NEON
#endif

#if defined(__AVX__)
#include <immintrin.h>
#elif defined(MWS_X86)
#include <emmintrin.h>
#elif defined(MWS_NEON)
#include <arm_neon.h>
#endif

#define MWS_INLINE [[gnu::always_inline]] inline
#define MWS_INLINE_LAMBDA __attribute__((always_inline))

namespace mws::kernels::MWS_ISA::native {

inline constexpr std::size_t lanes = MWS_LANES;

#if MWS_LANES == 1
using Real = double;
using Floats = float;
using Bits = std::uint64_t;
MWS_INLINE double lane(Real a, std::size_t /*index*/) { return a; }
#else
using Real [[gnu::vector_size(8 * MWS_LANES)]] = double;
using Floats [[gnu::vector_size(8 * MWS_LANES)]] = float;
using Bits [[gnu::vector_size(8 * MWS_LANES)]] = std::uint64_t;
MWS_INLINE double lane(Real a, std::size_t index) { return a[index]; }
#endif

MWS_INLINE Real broadcast(double value) { return value - Real{}; }
MWS_INLINE Bits bits_of(Real a) { return __builtin_bit_cast(Bits, a); }
MWS_INLINE Real real_of(Bits a) { return __builtin_bit_cast(Real, a); }

// Callers do not rely on what min and max make of NaN, except where they say so.
#if defined(MWS_X86)
MWS_INLINE Real sqrt(Real a) { return MWS_X86(sqrt)(a); }
MWS_INLINE Real min(Real a, Real b) { return MWS_X86(min)(a, b); }
MWS_INLINE Real max(Real a, Real b) { return MWS_X86(max)(a, b); }
MWS_INLINE Floats sqrt(Floats a) { return MWS_X86_FLOATS(sqrt)(a); }
MWS_INLINE Floats min(Floats a, Floats b) { return MWS_X86_FLOATS(min)(a, b); }
MWS_INLINE Floats max(Floats a, Floats b) { return MWS_X86_FLOATS(max)(a, b); }
#elif defined(MWS_NEON)
MWS_INLINE Real sqrt(Real a) { return vsqrtq_f64(a); }
MWS_INLINE Real min(Real a, Real b) { return vminq_f64(a, b); }
MWS_INLINE Real max(Real a, Real b) { return vmaxq_f64(a, b); }
MWS_INLINE Floats sqrt(Floats a) { return vsqrtq_f32(a); }
MWS_INLINE Floats min(Floats a, Floats b) { return vminq_f32(a, b); }
MWS_INLINE Floats max(Floats a, Floats b) { return vmaxq_f32(a, b); }
#else
MWS_INLINE Real sqrt(Real a) { return __builtin_sqrt(a); }
MWS_INLINE Real min(Real a, Real b) { return a < b ? a : b; }
MWS_INLINE Real max(Real a, Real b) { return a > b ? a : b; }
MWS_INLINE Floats sqrt(Floats a) { return __builtin_sqrtf(a); }
MWS_INLINE Floats min(Floats a, Floats b) { return a < b ? a : b; }
MWS_INLINE Floats max(Floats a, Floats b) { return a > b ? a : b; }
#endif

/// Keeps the compiler from loading the value again for each of its uses.
template <class Register>
MWS_INLINE void keep_in_register([[maybe_unused]] Register& value) {
#if defined(MWS_X86)
    __asm__("" : "+v"(value));
#endif
}

/// a * b + c.
#if defined(MWS_X86) && defined(__FMA__)
MWS_INLINE Real mul_add(Real a, Real b, Real c) { return MWS_X86(fmadd)(a, b, c); }
#elif defined(MWS_NEON)
MWS_INLINE Real mul_add(Real a, Real b, Real c) { return vfmaq_f64(c, a, b); }
#else
MWS_INLINE Real mul_add(Real a, Real b, Real c) { return a * b + c; }
#endif

#if MWS_LANES == 8
MWS_INLINE double largest_lane(Real a) { return _mm512_reduce_max_pd(a); }
#else
MWS_INLINE double largest_lane(Real a) {
    double largest = lane(a, 0);
#pragma GCC unroll 4
    for (std::size_t index = 1; index < lanes; ++index) {
        const double value = lane(a, index);
        largest = value > largest ? value : largest;
    }
    return largest;
}
#endif

#if MWS_LANES == 8
/// 1 / sqrt(a) to 14 bits. Only with AVX-512 is refining this estimate faster than dividing.
#define MWS_ROOT_ESTIMATE
MWS_INLINE Real inverse_root_estimate(Real a) { return _mm512_rsqrt14_pd(a); }

/// Two registers hold a table of sixteen, which shortens the exponential's polynomial.
#define MWS_REGISTER_TABLE
/// The entries that the low four bits of `index` name.
MWS_INLINE Real look_up(const double (&table)[16], Real index) {
    return _mm512_permutex2var_pd(_mm512_loadu_pd(table), _mm512_castpd_si512(index),
                                  _mm512_loadu_pd(table + lanes));
}
/// a * 2^floor(exponent). An infinite exponent gives 0 or infinity, even if `a` is NaN.
MWS_INLINE Real scaled(Real a, Real exponent) { return _mm512_scalef_pd(a, exponent); }
#endif

/// While it lives, subnormal results become 0. A stream's far tail passes through them, and many
/// CPUs take a hundred cycles over each.
class SubnormalsFlushed {
#if defined(MWS_X86)
public:
    SubnormalsFlushed() { _mm_setcsr(before_ | _MM_FLUSH_ZERO_ON); }
    ~SubnormalsFlushed() { _mm_setcsr(before_); }

private:
    unsigned before_ = _mm_getcsr();
#endif
};

/// Adding this rounds a small number to an integer, which the sum's low bits then hold.
inline constexpr double integer_shift = 0x1.8p52;

/// The integer that `shifted` holds.
MWS_INLINE Real unshifted(Real shifted) {
#if MWS_LANES == 1
    // An x87 register is wider than a double, so the rounding only happens on the way to the bits.
    return static_cast<std::int32_t>(bits_of(shifted));
#else
    return shifted - integer_shift;
#endif
}

}  // namespace mws::kernels::MWS_ISA::native
