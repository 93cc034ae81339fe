// Elementary functions to 1e-11 with no branch and no call, so that loops over them are vectorised.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

namespace mws::branch_free {

/// x^exponent, where the exponent is a power of 2.
template <unsigned exponent>
inline double power(double x) {
    if constexpr (exponent == 1) {
        return x;
    } else {
        return power<exponent / 2>(x * x);
    }
}

/// The sum of term(n) x^(n - first) over `count` terms, by Estrin's scheme, whose steps overlap.
template <unsigned count, unsigned first = 0, class Term>
inline double series(double x, Term term) {
    if constexpr (count == 1) {
        return term(first);
    } else {
        constexpr unsigned half = std::bit_floor(count - 1);
        return series<half, first>(x, term) +
               power<half>(x) * series<count - half, first + half>(x, term);
    }
}

inline double clamp(double x, double min, double max) {
    const double raised = x > min ? x : min;
    return raised < max ? raised : max;
}

/// x is clamped to ±300, so that a product of two results stays far from the slow subnormals.
inline double exp(double x) {
    static constexpr double factorials[] = {1, 1, 2, 6, 24, 120, 720, 5040, 40320, 362880};
    const double bounded = clamp(x, -300, 300);
    const auto biased = static_cast<std::uint32_t>(
        static_cast<std::int32_t>(bounded * std::numbers::log2e + 1023.5));
    const double rest = bounded - (static_cast<std::int32_t>(biased) - 1023) * std::numbers::ln2;
    return series<10>(rest, [](unsigned n) { return 1 / factorials[n]; }) *
           std::bit_cast<double>(std::uint64_t{biased} << 52U);
}

/// x must be finite and not negative. The result for 0 is -709.
inline double log(double x) {
    constexpr auto bits = [](double value) { return std::bit_cast<std::uint64_t>(value); };
    const std::uint64_t biased = (bits(x) + (bits(1) - bits(std::numbers::sqrt2 / 2))) >> 52U;
    const auto near_one = std::bit_cast<double>(bits(x) - (biased << 52U) + bits(1));
    const double exponent = std::bit_cast<double>(biased | bits(0x1p52)) - (0x1p52 + 1023);
    const double z = (near_one - 1) / (near_one + 1);
    return exponent * std::numbers::ln2 +
           z * series<7>(z * z, [](unsigned n) { return 2.0 / (2 * n + 1); });
}

inline double atan2(double y, double x) {
    // Two halvings of the angle leave a tangent of at most tan(pi / 8).
    const double half = std::sqrt(x * x + y * y) + std::abs(x) + 1e-100;
    const double t = y / (std::sqrt(half * half + y * y) + half);
    const double angle =
        t * series<13>(t * t, [](unsigned n) { return (n % 2 == 0 ? 4.0 : -4.0) / (2 * n + 1); });
    const double behind = std::copysign(std::numbers::pi, y) - angle;
    return x < 0 ? behind : angle;
}

}  // namespace mws::branch_free
