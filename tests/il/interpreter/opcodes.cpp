#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>
#include <string>

#include "tests/il/interpreter/program.hpp"

namespace mws::interpreter {
namespace {

using In = const Inputs&;
using Bits = std::uint64_t;

float flushed(float value) {
    return std::fpclassify(value) == FP_SUBNORMAL ? std::copysign(0.0F, value) : value;
}

// Source k as an unsigned, a signed, a float and a double.
std::uint32_t u(In in, int k) { return static_cast<std::uint32_t>(in.bits[k]); }
std::int32_t i(In in, int k) { return static_cast<std::int32_t>(u(in, k)); }
float f(In in, int k) { return flushed(std::bit_cast<float>(u(in, k))); }
double d(In in, int k) { return std::bit_cast<double>(in.bits[k]); }

Bits word(std::uint32_t value) { return value; }
Bits truth(bool value) { return value ? 0xFFFFFFFF : 0; }
Bits real(float value) { return std::bit_cast<std::uint32_t>(value); }
Bits wide(double value) { return std::bit_cast<Bits>(value); }

std::uint32_t divisor(In in) {
    if (u(in, 1) == 0) {
        throw Rejected("division by zero");
    }
    return u(in, 1);
}

Bits estimate(In in, double exact) {
    if (f(in, 0) == 0) {
        return real(FLT_MAX);
    }
    const float rounded = flushed(static_cast<float>(exact));
    const int sign = std::popcount(u(in, 0)) % 2 == 0 ? 1 : -1;
    return word(real(rounded) + (std::isnormal(rounded) ? sign * in.arithmetic.estimate_ulps : 0));
}

Bits root_estimate(In in) {
    if (f(in, 0) < 0) {
        throw Rejected("the root of a negative number is undefined");
    }
    return estimate(in, 1 / std::sqrt(double{f(in, 0)}));
}

Bits lane_root_estimate(In in) {
    if (f(in, 0) == 0) {
        throw Rejected("the result for zero is undefined");
    }
    return root_estimate(in);
}

Bits truncated(In in) {
    if (!(std::abs(f(in, 0)) < 0x1p31F)) {
        throw Rejected("the float is out of the integers' range");
    }
    return word(static_cast<std::int32_t>(f(in, 0)));
}

Bits multiply_add(In in) {
    return wide(in.arithmetic.fused_dmad ? std::fma(d(in, 0), d(in, 1), d(in, 2))
                                         : d(in, 0) * d(in, 1) + d(in, 2));
}

Bits fraction(In in) {
    const double value = d(in, 0);
    if (std::fpclassify(value) == FP_SUBNORMAL) {
        return 0;
    }
    return wide(std::min(value - std::floor(value), 1 - DBL_EPSILON / 2));
}

Bits scaled(In in) {
    if (!(std::abs(d(in, 0)) < 1) || i(in, 1) < -1024 || i(in, 1) > 1024) {
        throw Rejected("an operand is out of the documented range");
    }
    const double value = std::ldexp(d(in, 0), i(in, 1));
    return std::fpclassify(value) == FP_SUBNORMAL ? 0 : wide(value);
}

Bits nonzero(In in) { return truth(u(in, 0) != 0); }
Bits zero(In in) { return truth(u(in, 0) == 0); }

using enum Form;
constexpr bool evergreen_only = false;

constexpr Opcode opcodes[] = {
    {"mov", move, 1, [](In in) { return word(u(in, 0)); }},
    {"iadd", integer, 2, [](In in) { return word(u(in, 0) + u(in, 1)); }},
    {"inegate", integer, 1, [](In in) { return word(0 - u(in, 0)); }},
    {"umul", integer, 2, [](In in) { return word(u(in, 0) * u(in, 1)); }},
    {"imul", integer, 2, [](In in) { return word(u(in, 0) * u(in, 1)); }},
    {"imad", integer, 3, [](In in) { return word(u(in, 0) * u(in, 1) + u(in, 2)); }},
    {"udiv", integer, 2, [](In in) { return word(u(in, 0) / divisor(in)); }},
    {"umod", integer, 2, [](In in) { return word(u(in, 0) % divisor(in)); }},
    {"ult", integer, 2, [](In in) { return truth(u(in, 0) < u(in, 1)); }},
    {"uge", integer, 2, [](In in) { return truth(u(in, 0) >= u(in, 1)); }},
    {"ieq", integer, 2, [](In in) { return truth(i(in, 0) == i(in, 1)); }},
    {"ine", integer, 2, [](In in) { return truth(i(in, 0) != i(in, 1)); }},
    {"ilt", integer, 2, [](In in) { return truth(i(in, 0) < i(in, 1)); }},
    {"ige", integer, 2, [](In in) { return truth(i(in, 0) >= i(in, 1)); }},
    {"iand", bitwise, 2, [](In in) { return word(u(in, 0) & u(in, 1)); }},
    {"ior", bitwise, 2, [](In in) { return word(u(in, 0) | u(in, 1)); }},
    {"ixor", bitwise, 2, [](In in) { return word(u(in, 0) ^ u(in, 1)); }},
    {"inot", bitwise, 1, [](In in) { return word(~u(in, 0)); }},
    {"cmov_logical", bitwise, 3, [](In in) { return word(u(in, u(in, 0) != 0 ? 1 : 2)); }},
    {"ishl", shift, 2, [](In in) { return word(u(in, 0) << (u(in, 1) & 31)); }},
    {"ishr", shift, 2, [](In in) { return word(i(in, 0) >> (u(in, 1) & 31)); }},
    {"ushr", shift, 2, [](In in) { return word(u(in, 0) >> (u(in, 1) & 31)); }},

    {"ftoi", float_lanes, 1, truncated},
    {"itof", integer, 1, [](In in) { return real(static_cast<float>(i(in, 0))); }},
    {"rsq_vec", float_lanes, 1, lane_root_estimate},
    {"rsq", float_w, 1, root_estimate},
    {"rcp", float_w, 1, [](In in) { return estimate(in, 1 / double{f(in, 0)}); }},

    {"f2d", to_double, 1, [](In in) { return wide(f(in, 0)); }},
    {"d2f", double_word, 1, [](In in) { return real(static_cast<float>(d(in, 0))); }},
    {"dadd", double_pair, 2, [](In in) { return wide(d(in, 0) + d(in, 1)); }},
    {"dmul", double_pair, 2, [](In in) { return wide(d(in, 0) * d(in, 1)); }},
    {"dmad", double_pair, 3, multiply_add},
    {"dfrac", double_pair, 1, fraction},
    {"dldexp", double_scale, 2, scaled},
    {"dfrexp", double_split, 1},
    {"dlt", double_word, 2, [](In in) { return truth(d(in, 0) < d(in, 1)); }},
    {"dge", double_word, 2, [](In in) { return truth(d(in, 0) >= d(in, 1)); }},
    {"deq", double_word, 2, [](In in) { return truth(d(in, 0) == d(in, 1)); }},
    {"dne", double_word, 2, [](In in) { return truth(d(in, 0) != d(in, 1)); }},

    // The guide lists ddiv for RV770, but AMD's own compiler does not use it there.
    {"ddiv", double_pair, 2, [](In in) { return wide(d(in, 0) / d(in, 1)); }, evergreen_only},
    {"dmov", double_pair, 1, [](In in) { return in.bits[0]; }, evergreen_only},
    {"dmin", double_pair, 2, [](In in) { return wide(std::fmin(d(in, 0), d(in, 1))); },
     evergreen_only},
    {"dmax", double_pair, 2, [](In in) { return wide(std::fmax(d(in, 0), d(in, 1))); },
     evergreen_only},
    // These three are approximate, so they keep only a float's digits.
    {"drcp", double_pair, 1, [](In in) { return wide(1 / d(in, 0)) >> 29 << 29; }, evergreen_only},
    {"drsq", double_pair, 1, [](In in) { return wide(1 / std::sqrt(d(in, 0))) >> 29 << 29; },
     evergreen_only},
    {"dsqrt", double_pair, 1, [](In in) { return wide(std::sqrt(d(in, 0))) >> 29 << 29; },
     evergreen_only},

    {"uav_raw_load", load, 1},
    {"uav_raw_store", store, 2},
    {"if_logicalnz", begin_if, 1, nonzero},
    {"if_logicalz", begin_if, 1, zero},
    {"else", otherwise, 0},
    {"endif", end_if, 0},
    {"whileloop", begin_loop, 0},
    {"endloop", end_loop, 0},
    {"break_logicalnz", leave_loop, 1, nonzero},
    {"break_logicalz", leave_loop, 1, zero},
    {"ret_dyn", stop, 0},
};

}  // namespace

const Opcode& opcode_named(std::string_view name) {
    const auto* found = std::ranges::find(opcodes, name, &Opcode::name);
    if (found == std::end(opcodes)) {
        throw Rejected("unknown opcode " + std::string(name));
    }
    return *found;
}

}  // namespace mws::interpreter
