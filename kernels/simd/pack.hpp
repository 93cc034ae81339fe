// Several registers that move in step. A polynomial is one long chain of dependent operations, so
// only several chains at once keep the arithmetic units busy.
#pragma once

#include <cstddef>

#include "kernels/simd/native.hpp"

namespace mws::kernels::MWS_ISA {

struct Pack {
    /// x87 has too few registers for more.
    static constexpr std::size_t part_count = native::lanes == 1 ? 2 : 4;
    static constexpr std::size_t size = part_count * native::lanes;

    native::Real parts[part_count];

    Pack() = default;

    /// Implicit, so that formulas can mix packs and numbers.
    MWS_INLINE Pack(double value) {
#pragma GCC unroll 4
        for (native::Real& part : parts) {
            part = native::broadcast(value);
        }
    }

    MWS_INLINE static Pack load(const double* values) {
        Pack pack;
#pragma GCC unroll 4
        for (std::size_t part = 0; part < part_count; ++part) {
            __builtin_memcpy(&pack.parts[part], values + part * native::lanes,
                             sizeof(native::Real));
        }
        return pack;
    }

    MWS_INLINE void store(double* values) const { __builtin_memcpy(values, parts, sizeof parts); }
};

/// Applies `operation` to the packs' first parts, then to their second, and so on.
template <class Operation, class... Packs>
MWS_INLINE Pack each(Operation operation, const Packs&... packs) {
    Pack result;
#pragma GCC unroll 4
    for (std::size_t part = 0; part < Pack::part_count; ++part) {
        result.parts[part] = operation(packs.parts[part]...);
    }
    return result;
}

MWS_INLINE Pack operator+(const Pack& a, const Pack& b) {
    return each([](auto x, auto y) { return x + y; }, a, b);
}
MWS_INLINE Pack operator-(const Pack& a, const Pack& b) {
    return each([](auto x, auto y) { return x - y; }, a, b);
}
MWS_INLINE Pack operator*(const Pack& a, const Pack& b) {
    return each([](auto x, auto y) { return x * y; }, a, b);
}
MWS_INLINE Pack operator/(const Pack& a, const Pack& b) {
    return each([](auto x, auto y) { return x / y; }, a, b);
}
MWS_INLINE Pack operator-(const Pack& a) {
    return each([](auto x) { return -x; }, a);
}
MWS_INLINE Pack mul_add(const Pack& a, const Pack& b, const Pack& c) {
    return each([](auto x, auto y, auto z) { return native::mul_add(x, y, z); }, a, b, c);
}
MWS_INLINE Pack sqrt(const Pack& a) {
    return each([](auto x) { return native::sqrt(x); }, a);
}
/// min and max both pass on a NaN in `b`.
MWS_INLINE Pack min(const Pack& a, const Pack& b) {
    return each([](auto x, auto y) { return native::min(x, y); }, a, b);
}
MWS_INLINE Pack max(const Pack& a, const Pack& b) {
    return each([](auto x, auto y) { return native::max(x, y); }, a, b);
}
MWS_INLINE Pack abs(const Pack& a) { return max(a, -a); }

/// a < b ? then : otherwise, lane by lane.
MWS_INLINE Pack if_less(const Pack& a, const Pack& b, const Pack& then, const Pack& otherwise) {
    return each([](auto x, auto y, auto yes, auto no) { return x < y ? yes : no; }, a, b, then,
                otherwise);
}

MWS_INLINE double sum_of(const Pack& a) {
    native::Real parts = a.parts[0];
#pragma GCC unroll 4
    for (std::size_t part = 1; part < Pack::part_count; ++part) {
        parts += a.parts[part];
    }
    double sum = native::lane(parts, 0);
#pragma GCC unroll 8
    for (std::size_t index = 1; index < native::lanes; ++index) {
        sum += native::lane(parts, index);
    }
    return sum;
}

MWS_INLINE native::Real largest_by_lane(const Pack& a) {
    native::Real largest = a.parts[0];
#pragma GCC unroll 4
    for (std::size_t part = 1; part < Pack::part_count; ++part) {
        largest = native::max(largest, a.parts[part]);
    }
    return largest;
}

MWS_INLINE double largest_of(const Pack& a) { return native::largest_lane(largest_by_lane(a)); }
MWS_INLINE double smallest_of(const Pack& a) { return -largest_of(-a); }

}  // namespace mws::kernels::MWS_ISA
