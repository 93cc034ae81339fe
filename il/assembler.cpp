#include "il/assembler.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <bit>
#include <numbers>
#include <span>

namespace mws::il {
namespace {

/// Each step doubles the correct bits, so an estimate with 14 would do; the chips give about 22.
constexpr int newton_steps = 2;

/// The Taylor series of 2^f about f = 1/2. Its first missing term is below 2e-16 for f in [0, 1].
constexpr std::array<double, 13> exp2_series = [] {
    std::array<double, 13> terms{std::numbers::sqrt2};
    for (std::size_t k = 1; k < terms.size(); ++k) {
        terms[k] = terms[k - 1] * std::numbers::ln2 / static_cast<double>(k);
    }
    return terms;
}();

constexpr double least_exponent = -1021;
/// Where a double's exponent starts in its high word.
constexpr std::uint32_t exponent_shift = 20;

}  // namespace

std::string Real::source() const {
    return name + (upper ? ".zwzw" : ".xyxy") + (negated ? "_neg(y)" : "");
}

std::string Real::destination() const { return name + (upper ? ".__zw" : ".xy__"); }

Real operator-(Real value) {
    value.negated = !value.negated;
    return value;
}

void Assembler::line(std::string_view text) { body_.append(text) += '\n'; }

void Assembler::emit(std::string_view opcode, std::initializer_list<std::string_view> operands) {
    line(fmt::format("{} {}", opcode, fmt::join(std::span(operands), ", ")));
}

std::string Assembler::new_register() { return fmt::format("r{}", registers_++); }

std::string Assembler::with_result(std::string_view opcode, std::string_view mask,
                                   std::initializer_list<std::string_view> sources) {
    std::string name = new_register();
    line(fmt::format("{} {}.{}, {}", opcode, name, mask, fmt::join(std::span(sources), ", ")));
    return name;
}

std::string Assembler::word(std::string_view opcode,
                            std::initializer_list<std::string_view> sources) {
    return with_result(opcode, "x___", sources) + ".x";
}

Real Assembler::pair(std::string_view opcode, std::initializer_list<std::string_view> sources) {
    return {with_result(opcode, "xy__", sources)};
}

std::string Assembler::literal(std::uint64_t bits) {
    const auto [entry, is_new] =
        literal_names_.emplace(bits, fmt::format("l{}", literal_names_.size()));
    if (is_new) {
        literals_ += fmt::format("dcl_literal {}, 0x{:08X}, 0x{:08X}, 0x0, 0x0\n", entry->second,
                                 bits & 0xFFFFFFFF, bits >> 32);
    }
    return entry->second;
}

std::string Assembler::integer(std::uint32_t value) { return literal(value) + ".x"; }
Real Assembler::real(double value) { return {literal(std::bit_cast<std::uint64_t>(value))}; }

Real Assembler::add(const Real& a, const Real& b) { return pair("dadd", {a.source(), b.source()}); }
Real Assembler::mul(const Real& a, const Real& b) { return pair("dmul", {a.source(), b.source()}); }

Real Assembler::mad(const Real& a, const Real& b, const Real& c) {
    return pair("dmad", {a.source(), b.source(), c.source()});
}

Real Assembler::estimate(std::string_view opcode, const Real& a) {
    return pair("f2d", {word(opcode, {word("d2f", {a.source()})})});
}

Real Assembler::reciprocal(const Real& a) {
    Real y = estimate("rcp", a);
    for (int step = 0; step < newton_steps; ++step) {
        y = mad(y, mad(-a, y, real(1)), y);
    }
    return y;
}

Real Assembler::reciprocal_root(const Real& a) {
    const Real half = real(0.5);
    const Real half_a = mul(a, half);
    Real y = estimate("rsq", a);
    for (int step = 0; step < newton_steps; ++step) {
        y = mad(y, mad(-mul(half_a, y), y, half), y);
    }
    return y;
}

Real Assembler::exp2_of_fraction(const Real& fraction) {
    const Real offset = add(fraction, -real(0.5));
    Real sum = real(exp2_series.back());
    for (std::size_t k = exp2_series.size() - 1; k-- > 0;) {
        sum = mad(sum, offset, real(exp2_series[k]));
    }
    return sum;
}

Real Assembler::exp2(const Real& a) {
    const Real in_range = pair("dge", {a.source(), real(least_exponent).source()});
    const Real exponent = pair("iand", {a.source(), in_range.source()});
    const Real fraction = pair("dfrac", {exponent.source()});
    // For an exponent just below 0 the difference is not quite -1, but it rounds to that float.
    const std::string whole = word("ftoi", {word("d2f", {add(exponent, -fraction).source()})});
    // Adding to the exponent's bits avoids dldexp, which some drivers have got wrong.
    const std::string shifted = word("ishl", {whole, integer(exponent_shift)});
    const Real power = exp2_of_fraction(fraction);
    emit("iadd", {power.name + "._y__", power.name + ".y", shifted});
    return pair("iand", {power.source(), in_range.source()});
}

}  // namespace mws::il
