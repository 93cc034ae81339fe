// Elementary functions to 1e-11 with no branch and no call, so that loops over them are vectorised.
#pragma once

#include <bit>
#include <cfloat>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>

namespace mws::branch_free {

/// The sum of coefficients[first + 2 n] square^n.
template <std::size_t first, std::size_t count>
inline double alternate_terms(double square, const double (&coefficients)[count]) {
    if constexpr (first + 2 >= count) {
        return coefficients[first];
    } else {
        return alternate_terms<first + 2>(square, coefficients) * square + coefficients[first];
    }
}

/// The sum of coefficients[n] x^n. The even and the odd terms are summed apart, so that their steps
/// overlap.
template <std::size_t count>
inline double polynomial(double x, const double (&coefficients)[count]) {
    return alternate_terms<0>(x * x, coefficients) + x * alternate_terms<1>(x * x, coefficients);
}

inline double clamp(double x, double min, double max) {
    const double raised = x > min ? x : min;
    return raised < max ? raised : max;
}

// Each polynomial is its function's Taylor series, shortened by Chebyshev's economisation.
inline constexpr double exp_series[] = {1,
                                        0.9999999999955079,
                                        0.499999999997979,
                                        0.16666666786326959,
                                        0.041666666890980815,
                                        0.008333283534629301,
                                        0.0013888821673665066,
                                        0.0001990757157501941,
                                        2.487616590912401e-05};
/// In z^2, of ln((1 + z) / (1 - z)) / z.
inline constexpr double log_series[] = {2.0000000000084124, 0.6666666524169288, 0.4000038565828249,
                                        0.28534997390189865, 0.23617271057059513};

/// x is clamped to ±300, so that a product of two results stays far from the slow subnormals.
inline double exp(double x) {
    // With a constant for the clamped value, the compiler would work out each case apart.
    const double size = std::abs(x);
    const double bounded = std::copysign(size < 300 ? size : 300, x);
    // Adding this leaves the rounded exponent, with its bias, in a double's lowest bits.
    constexpr double shift = 0x1.8p52 + 1023;
    double scaled = bounded * std::numbers::log2e;
    if constexpr (FLT_EVAL_METHOD != 0) {
        scaled = std::nearbyint(scaled);
    }
    const double shifted = scaled + shift;
    const double rest = bounded - (shifted - shift) * std::numbers::ln2;
    return polynomial(rest, exp_series) *
           std::bit_cast<double>(std::bit_cast<std::uint64_t>(shifted) << 52U);
}

/// x must be finite and not negative. The logarithm of 0 is -709.
inline double log(double x) {
    constexpr auto bits = [](double value) { return std::bit_cast<std::uint64_t>(value); };
    const std::uint64_t biased = (bits(x) + (bits(1) - bits(std::numbers::sqrt2 / 2))) >> 52U;
    const auto near_one = std::bit_cast<double>(bits(x) - (biased << 52U) + bits(1));
    const double exponent = std::bit_cast<double>(biased | bits(0x1p52)) - (0x1p52 + 1023);
    const double z = (near_one - 1) / (near_one + 1);
    return exponent * std::numbers::ln2 + z * polynomial(z * z, log_series);
}

/// The arc tangent of a t of at most tan(pi / 8).
inline double small_atan(double t) {
    static constexpr double series[] = {
        0.9999999999992706, -0.3333333327838411,  0.19999993188868193, -0.14285391259146238,
        0.1110353491632082, -0.08993217314773398, 0.06977005505987686, -0.03770174435096844};
    return t * polynomial(t * t, series);
}

inline double asin(double x) {
    // With the half angle's cosine c, tan(angle / 4) = x / (2 c (1 + c)).
    const double square = 1 - x * x;
    const double c = std::sqrt((1 + std::sqrt(square > 0 ? square : 0)) / 2);
    return 4 * small_atan(x / (2 * c * (1 + c)));
}

inline double asinh(double x) { return std::copysign(log(std::abs(x) + std::sqrt(x * x + 1)), x); }

inline double atan2(double y, double x) {
    // Two halvings of the angle leave a tangent of at most tan(pi / 8).
    const double half = std::sqrt(x * x + y * y) + std::abs(x) + 1e-100;
    const double t = y / (std::sqrt(half * half + y * y) + half);
    const double angle = 4 * small_atan(t);
    const double behind = std::copysign(std::numbers::pi, y) - angle;
    return x < 0 ? behind : angle;
}

}  // namespace mws::branch_free
