// Numbers that carry their derivatives, so that a formula written once gives its gradient too.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <type_traits>
#include <utility>

#include "common/branch_free.hpp"

namespace mws::dual {

/// Each set bit of `variables` is a variable that the number depends on. Others cost nothing.
template <unsigned variables>
struct Dual {
    double value;
    // An array of no numbers would still take room, and keep loops that copy it from being
    // vectorised.
    struct None {};
    [[no_unique_address]] std::conditional_t<variables == 0, None,
                                             std::array<double, std::popcount(variables)>> slopes;

    template <unsigned variable>
    [[nodiscard]] double by() const {
        if constexpr ((variables & variable) != 0) {
            return slopes[std::popcount(variables & (variable - 1))];
        } else {
            return 0;
        }
    }
};

using Constant = Dual<0>;

/// The one variable of that bit, or a constant if there is no bit.
template <unsigned bit>
Dual<bit> variable(double value) {
    if constexpr (bit == 0) {
        return {value};
    } else {
        return {value, {1}};
    }
}

template <unsigned variables>
const Dual<variables>& lifted(const Dual<variables>& number) {
    return number;  // NOLINT(bugprone-return-const-ref-from-parameter): used within one expression
}
inline Constant lifted(double number) { return {number}; }

template <class Number>
concept Operand = requires(Number number) { lifted(number); };

constexpr unsigned nth_bit(unsigned bits, std::size_t n) {
    return n == 0 ? bits & ~(bits - 1) : nth_bit(bits & (bits - 1), n - 1);
}

template <unsigned variable, unsigned of_a, unsigned of_b>
double chained_slope(double by_a, const Dual<of_a>& a, double by_b, const Dual<of_b>& b) {
    if constexpr ((of_b & variable) == 0) {
        return by_a * a.template by<variable>();
    } else if constexpr ((of_a & variable) == 0) {
        return by_b * b.template by<variable>();
    } else {
        return by_a * a.template by<variable>() + by_b * b.template by<variable>();
    }
}

/// The chain rule, for a function of `a` and `b` with that value and those derivatives.
template <unsigned of_a, unsigned of_b = 0>
Dual<of_a | of_b> chain(double value, double by_a, const Dual<of_a>& a, double by_b = 0,
                        const Dual<of_b>& b = {}) {
    return [&]<std::size_t... n>(std::index_sequence<n...>) -> Dual<of_a | of_b> {
        return {value, {chained_slope<nth_bit(of_a | of_b, n)>(by_a, a, by_b, b)...}};
    }(std::make_index_sequence<std::popcount(of_a | of_b)>{});
}

auto operator+(const Operand auto& a, const Operand auto& b) {
    return chain(lifted(a).value + lifted(b).value, 1, lifted(a), 1, lifted(b));
}
auto operator-(const Operand auto& a, const Operand auto& b) {
    return chain(lifted(a).value - lifted(b).value, 1, lifted(a), -1, lifted(b));
}
auto operator*(const Operand auto& a, const Operand auto& b) {
    return chain(lifted(a).value * lifted(b).value, lifted(b).value, lifted(a), lifted(a).value,
                 lifted(b));
}
auto operator/(const Operand auto& a, const Operand auto& b) {
    const double inverse = 1 / lifted(b).value;
    const double quotient = lifted(a).value * inverse;
    return chain(quotient, inverse, lifted(a), -quotient * inverse, lifted(b));
}

template <unsigned variables>
auto operator-(const Dual<variables>& x) {
    return chain(-x.value, -1, x);
}
template <unsigned variables>
auto square(const Dual<variables>& x) {
    return chain(x.value * x.value, 2 * x.value, x);
}
template <unsigned variables>
auto sqrt(const Dual<variables>& x) {
    const double root = std::sqrt(x.value);
    return chain(root, 0.5 / root, x);
}
template <unsigned variables>
auto abs(const Dual<variables>& x) {
    return chain(std::abs(x.value), std::copysign(1.0, x.value), x);
}
template <unsigned variables>
auto exp(const Dual<variables>& x) {
    const double power = branch_free::exp(x.value);
    return chain(power, power, x);
}
template <unsigned variables>
auto log(const Dual<variables>& x) {
    const auto [value, inverse] = branch_free::log_of < variables != 0 > (x.value);
    return chain(value, inverse, x);
}

// These two take degrees. They call the C library, so they belong outside a loop.
template <unsigned variables>
auto sin_degrees(const Dual<variables>& x) {
    constexpr double degree = std::numbers::pi / 180;
    return chain(std::sin(degree * x.value), degree * std::cos(degree * x.value), x);
}
template <unsigned variables>
auto cos_degrees(const Dual<variables>& x) {
    return sin_degrees(x + 90);
}

}  // namespace mws::dual
