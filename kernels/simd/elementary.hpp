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

#if defined(MWS_REGISTER_TABLE)
/// 2^(j / 16).
alignas(64) inline constexpr double powers_of_two[] = {1.0,
                                                       1.0442737824274138,
                                                       1.0905077326652577,
                                                       1.1387886347566916,
                                                       1.189207115002721,
                                                       1.241857812073484,
                                                       1.2968395546510096,
                                                       1.3542555469368927,
                                                       1.4142135623730951,
                                                       1.4768261459394993,
                                                       1.5422108254079407,
                                                       1.6104903319492543,
                                                       1.681792830507429,
                                                       1.7562521603732995,
                                                       1.8340080864093424,
                                                       1.9152065613971474};

/// 2^y, within 2 ULP.
MWS_INLINE Pack exp2(const Pack& y) {
    // A Chebyshev fit of (2^f - 1) / f on [-1/32, 1/32], then 1.
    constexpr double series[] = {0.00015403723980749256,
                                 0.0013333781576784268,
                                 0.009618129106919537,
                                 0.0555041086566393,
                                 0.24022650695910075,
                                 0.6931471805599457,
                                 1.0};
    constexpr double sixteenths_shift = native::integer_shift / 16;
    const Pack shifted = y + sixteenths_shift;
    const Pack rounded = shifted - sixteenths_shift;
    return each(
        [](auto rest, auto index, auto exponent) {
            return native::scaled(rest * native::look_up(powers_of_two, index), exponent);
        },
        polynomial(y - rounded, series), shifted, rounded);
}

MWS_INLINE Pack exp2_unguarded(const Pack& y) { return exp2(y); }
#else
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

/// Like exp2_unguarded, but for any y.
MWS_INLINE Pack exp2(const Pack& y) { return if_less(y, 1024.0, exp2_unguarded(y), y * infinity); }
#endif

/// floor(log2(x)) for a positive x; -1023 for 0.
MWS_INLINE Pack binary_exponent(const Pack& x) {
    const auto biased = [](auto a) {
        constexpr auto shift_bits = __builtin_bit_cast(std::uint64_t, native::integer_shift);
        return native::real_of((native::bits_of(a) >> mantissa_bits) | shift_bits);
    };
    return each(biased, x) - (native::integer_shift + 1023);
}

/// x over 2^binary_exponent(x), from 1 to 2.
MWS_INLINE Pack mantissa_of(const Pack& x) {
    const auto of_register = [](auto a) {
        constexpr std::uint64_t mask = (std::uint64_t{1} << mantissa_bits) - 1;
        return native::real_of((native::bits_of(a) & mask) |
                               __builtin_bit_cast(std::uint64_t, 1.0));
    };
    return each(of_register, x);
}

/// `ordinary` where x is positive and finite, and log2(x) elsewhere. A subnormal x counts as 0.
MWS_INLINE Pack with_special_logs(const Pack& x, const Pack& ordinary) {
    const Pack too_small = if_less(x, 0.0, __builtin_nan(""), -infinity);
    return if_less(x, 0x1p-1022, too_small, if_less(x, infinity, ordinary, x));
}

/// log2(x), within 4 ULP.
MWS_INLINE Pack log2(const Pack& x) {
    // A Chebyshev fit, in z^2, of log2((1 + z) / (1 - z)) / z.
    constexpr double series[] = {0.21366122502798326, 0.22091286734180157, 0.26233436060329546,
                                 0.3205985347650481,  0.4121985858422942,  0.577078016345514,
                                 0.9617966939259898,  2.8853900817779268};
    const Pack mantissa = mantissa_of(x);
    const Pack halved = if_less(mantissa, std::numbers::sqrt2, 0.0, 1.0);
    const Pack near_one = mantissa * mul_add(halved, -0.5, 1.0);
    const Pack z = (near_one - 1.0) / (near_one + 1.0);
    return with_special_logs(x, mul_add(z, polynomial(z * z, series), binary_exponent(x) + halved));
}

/// A product with its exponent kept apart, so it cannot overflow and one logarithm serves it all.
struct LongProduct {
    Pack mantissa;
    Pack exponent;

    MWS_INLINE static LongProduct one() { return {1.0, 0.0}; }

    MWS_INLINE void multiply(const Pack& x) {
        const Pack product = mantissa * x;
        mantissa = mantissa_of(product);
        exponent = exponent + with_special_logs(product, binary_exponent(product));
    }

    /// log2 of the product over all lanes.
    [[nodiscard]] MWS_INLINE double total_log2() const { return sum_of(log2(mantissa) + exponent); }
};

/// 1 / sqrt(x) to four digits or more, for bounds.
MWS_INLINE Pack rough_inverse_sqrt(const Pack& x) {
#if defined(MWS_ROOT_ESTIMATE)
    return each([](auto a) { return native::inverse_root_estimate(a); }, x);
#else
    return 1.0 / sqrt(x);
#endif
}

/// sqrt(x) to four digits or more, for a positive and finite x.
MWS_INLINE Pack rough_sqrt(const Pack& x) {
#if defined(MWS_ROOT_ESTIMATE)
    return x * rough_inverse_sqrt(x);
#else
    return sqrt(x);
#endif
}

/// factor / sqrt(x) for a positive and finite x, within 2 ULP.
MWS_INLINE Pack over_sqrt(const Pack& factor, const Pack& x) {
#if defined(MWS_ROOT_ESTIMATE)
    constexpr double series[] = {5.0 / 16, 3.0 / 8, 1.0 / 2};
    const Pack inverse = rough_inverse_sqrt(x);
    const Pack error = mul_add(-(x * inverse), inverse, 1.0);
    const Pack rough = factor * inverse;
    return mul_add(rough * error, polynomial(error, series), rough);
#else
    return factor / sqrt(x);
#endif
}

/// sqrt(x) for a positive and finite x, within 2 ULP.
MWS_INLINE Pack quick_sqrt(const Pack& x) {
#if defined(MWS_ROOT_ESTIMATE)
    return over_sqrt(x, x);
#else
    return sqrt(x);
#endif
}

}  // namespace mws::kernels::MWS_ISA
