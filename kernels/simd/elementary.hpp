// Exponentials, logarithms and roots of packs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <numbers>

#include "kernels/simd/pack.hpp"

namespace mws::kernels::MWS_ISA {

inline constexpr int mantissa_bits = 52;
inline constexpr double infinity = __builtin_inf();

/// Horner's rule, from the highest power down.
template <std::size_t size>
MWS_INLINE Pack polynomial(const Pack& x, const double (&coefficients)[size]) {
    Pack value = coefficients[0];
#pragma GCC unroll 16
    for (std::size_t at = 1; at < size; ++at) {
        value = mul_add(value, x, coefficients[at]);
    }
    return value;
}

/// 2^y for y up to 1024, within 5 ULP. It is exactly 0 from -1023 down, and rough below -1022.
MWS_INLINE Pack exp2_unguarded(const Pack& y) {
    // A Chebyshev fit of (2^f - 1) / f on [-1/2, 1/2], then the 1 that makes 2^-1023 come out as 0.
    constexpr double series[] = {7.070977866508138e-09,
                                 1.0205905413765595e-07,
                                 1.3215451633221434e-06,
                                 1.5252672924850737e-05,
                                 0.00015403530424776529,
                                 0.0013333558200794592,
                                 0.009618129107618665,
                                 0.05550410866465167,
                                 0.24022650695910075,
                                 0.6931471805599462,
                                 1.0};
    const Pack bounded = max(-1023.0, y);
    const Pack shifted = bounded + native::integer_shift;
    const Pack whole = each([](auto x) { return native::unshifted(x); }, shifted);
    return each(
        [](auto power, auto exponent) {
            return native::real_of(native::bits_of(power) +
                                   (native::bits_of(exponent) << mantissa_bits));
        },
        polynomial(bounded - whole, series), shifted);
}

/// As exp2_unguarded, for any y.
MWS_INLINE Pack exp2(const Pack& y) { return if_less(y, 1024.0, exp2_unguarded(y), y * infinity); }

/// floor(log2(x)) for a positive x; -1023 for 0.
MWS_INLINE Pack binary_exponent(const Pack& x) {
    const auto biased = [](auto a) {
        constexpr auto shift_bits = __builtin_bit_cast(std::uint64_t, native::integer_shift);
        return native::real_of((native::bits_of(a) >> mantissa_bits) | shift_bits);
    };
    return each(biased, x) - (native::integer_shift + 1023);
}

/// Within 4 ULP. A subnormal x counts as 0.
MWS_INLINE Pack log2(const Pack& x) {
    // A Chebyshev fit, in z^2, of log2((1 + z) / (1 - z)) / z.
    constexpr double series[] = {0.21366122502798326, 0.22091286734180157, 0.26233436060329546,
                                 0.3205985347650481,  0.4121985858422942,  0.577078016345514,
                                 0.9617966939259898,  2.8853900817779268};
    const auto mantissa_of = [](auto a) {
        constexpr std::uint64_t mask = (std::uint64_t{1} << mantissa_bits) - 1;
        return native::real_of((native::bits_of(a) & mask) |
                               __builtin_bit_cast(std::uint64_t, 1.0));
    };
    const Pack mantissa = each(mantissa_of, x);
    const Pack halved = if_less(mantissa, std::numbers::sqrt2, 0.0, 1.0);
    const Pack near_one = mantissa * mul_add(halved, -0.5, 1.0);
    const Pack z = (near_one - 1.0) / (near_one + 1.0);
    const Pack ordinary = mul_add(z, polynomial(z * z, series), binary_exponent(x) + halved);
    const Pack too_small = if_less(x, 0.0, __builtin_nan(""), -infinity);
    return if_less(x, 0x1p-1022, too_small, if_less(x, infinity, ordinary, x));
}

/// sqrt(x) for a positive and finite x, within 2 ULP.
MWS_INLINE Pack quick_sqrt(const Pack& x) {
#if defined(MWS_ROOT_ESTIMATE)
    constexpr double series[] = {5.0 / 16, 3.0 / 8, 1.0 / 2};
    const Pack inverse = each([](auto a) { return native::inverse_root_estimate(a); }, x);
    const Pack root = x * inverse;
    const Pack error = mul_add(-root, inverse, 1.0);
    return mul_add(root * error, polynomial(error, series), root);
#else
    return sqrt(x);
#endif
}

}  // namespace mws::kernels::MWS_ISA
