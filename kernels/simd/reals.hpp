// Registers of floats or of doubles, for a routine's steps. Their file lets the compiler fuse a
// multiply and an add.
#pragma once

#include <bit>
#include <numbers>
#include <type_traits>

#include "common/branch_free.hpp"
#include "kernels/lattice.hpp"
#include "kernels/simd/native.hpp"

namespace mws::kernels::MWS_ISA {

template <class Number, std::size_t lanes>
struct RegisterOf {
    using Type [[gnu::vector_size(sizeof(Number) * lanes)]] = Number;
};
template <class Number>
struct RegisterOf<Number, 1> {
    using Type = Number;
};

/// The widest register that has at most so many lanes.
template <class Real, std::size_t most_lanes = LineValues::size>
struct Reals {
    static constexpr bool single = std::is_same_v<Real, float>;
    static constexpr std::size_t widest = native::lanes * (single && native::lanes > 1 ? 2 : 1);
    static constexpr std::size_t lanes = widest < most_lanes ? widest : most_lanes;
    /// So many registers of a row move in step.
    static constexpr std::size_t together = lanes == 16 ? 2 : 4;

    using Register = typename RegisterOf<Real, lanes>::Type;
    using Whole = std::conditional_t<single, std::uint32_t, std::uint64_t>;
    using Bits = typename RegisterOf<Whole, lanes>::Type;

    MWS_INLINE static Register all(Real value) { return value - Register{}; }
    MWS_INLINE static Register load(const Real* from) {
        Register loaded;
        __builtin_memcpy(&loaded, from, sizeof loaded);
        return loaded;
    }
    MWS_INLINE static void store(Register value, Real* to) {
        __builtin_memcpy(to, &value, sizeof value);
    }

    // These two pass on a NaN in `a`.
    MWS_INLINE static Register min(Register a, Register b) { return native::min(b, a); }
    MWS_INLINE static Register max(Register a, Register b) { return native::max(b, a); }

    /// The sum of its lanes.
    MWS_INLINE static Real sum_of(Register a) {
        if constexpr (lanes == 1) {
            return a;
        } else if constexpr (lanes == 2) {
            return a[0] + a[1];
        } else {
            using Half = Reals<Real, lanes / 2>;
            return [a]<std::size_t... at>(std::index_sequence<at...>) {
                return Half::sum_of(__builtin_shufflevector(a, a, at...) +
                                    __builtin_shufflevector(a, a, (at + lanes / 2)...));
            }(std::make_index_sequence<lanes / 2>{});
        }
    }

    /// To 1e-7 for floats, and 1e-11 for doubles.
    MWS_INLINE static Register exp(Register x) {
        // A product of two doubles then stays far from the slow subnormals.
        constexpr Real limit = single ? 87 : 300;
        const Register bounded = max(min(x, all(limit)), all(-limit));
#if defined(MWS_LIBRARY_FUNCTIONS)
        return static_cast<Real>(__builtin_exp(bounded));
#else
        // Adding this leaves the rounded exponent, with its bias, in the lowest bits.
        constexpr Real shift = Real{1.5} * (Whole{1} << mantissa) + bias;
        const Bits exponent = bits_of(bounded * std::numbers::log2e_v<Real> + shift);
        const Register rest = bounded - whole_part(exponent, shift) * std::numbers::ln2_v<Real>;
        const Register scale = real_of(exponent << mantissa);
        if constexpr (single) {
            return polynomial(rest, float_exp_series) * scale;
        } else {
            return polynomial(rest, branch_free::exp_series) * scale;
        }
#endif
    }

    MWS_INLINE static Register log(Register x) {
#if defined(MWS_LIBRARY_FUNCTIONS)
        return static_cast<Real>(__builtin_log(x));
#else
        constexpr auto one = std::bit_cast<Whole>(Real{1});
        constexpr auto root = std::bit_cast<Whole>(std::numbers::sqrt2_v<Real> / 2);
        constexpr Real power = Whole{1} << mantissa;
        const Bits biased = (bits_of(x) + (one - root)) >> mantissa;
        const Register near_one = real_of(bits_of(x) - (biased << mantissa) + one);
        const Register exponent = real_of(biased | std::bit_cast<Whole>(power)) - (power + bias);
        const Register z = (near_one - 1) / (near_one + 1);
        if constexpr (single) {
            return exponent * std::numbers::ln2_v<Real> + z * polynomial(z * z, float_log_series);
        } else {
            return exponent * std::numbers::ln2 + z * polynomial(z * z, branch_free::log_series);
        }
#endif
    }

private:
    static constexpr unsigned mantissa = single ? 23 : 52;
    static constexpr Real bias = single ? 127 : 1023;
    // Minimax fits: of e^x for |x| up to ln(2) / 2, and in z^2 of ln((1 + z) / (1 - z)) / z.
    static constexpr float float_exp_series[] = {1,           0.9999997F,  0.4999915F,
                                                 0.16667636F, 0.04189793F, 0.008290315F};
    static constexpr float float_log_series[] = {2.000001F, 0.6664408F, 0.41517708F};

    MWS_INLINE static Bits bits_of(Register a) { return __builtin_bit_cast(Bits, a); }
    MWS_INLINE static Register real_of(Bits a) { return __builtin_bit_cast(Register, a); }

    MWS_INLINE static Register whole_part(Bits shifted, Real shift) {
        if constexpr (lanes == 1) {
            // An x87 register is wider than a double, so only the bits are rounded.
            return static_cast<Real>(shifted & 0x7FFU) - bias;
        } else {
            return real_of(shifted) - shift;
        }
    }

    template <std::size_t size>
    MWS_INLINE static Register polynomial(Register x, const Real (&coefficients)[size]) {
        Register value = all(coefficients[size - 1]);
#pragma GCC unroll 16
        for (std::size_t at = 2; at <= size; ++at) {
            value = value * x + coefficients[size - at];
        }
        return value;
    }
};

/// Calls `step(0)` to `step(count - 1)`, unrolled so that an array of registers stays in them.
template <std::size_t count, class Body>
MWS_INLINE void unrolled(const Body& step) {
    [&]<std::size_t... at>(std::index_sequence<at...>)
        MWS_INLINE_LAMBDA { (step(at), ...); }(std::make_index_sequence<count>{});
}

}  // namespace mws::kernels::MWS_ISA
