// Runs a formula's instructions, each over a chunk of rows at a time, which spreads the cost of
// choosing it. So no formula is compiled for any instruction set.
#pragma once

#include "kernels/simd/reals.hpp"
#include "kernels/step_kernels.hpp"

namespace mws::kernels::MWS_ISA {

template <class Real>
class FormulaRunner {
public:
    [[gnu::flatten]] static void run(PlacedFormula& formula) {
        const Instruction* const all = formula.instructions;
        FormulaRunner runner{formula};
        runner.take<false>(all, all + formula.for_points.first);
        // The chunks are equal, since a short last one would cost nearly as much as a whole one.
        const std::size_t chunks = (formula.rows + Formula::chunk - 1) / Formula::chunk;
        const std::size_t size = chunks > 1 ? (formula.rows + chunks - 1) / chunks : formula.rows;
        for (std::size_t left = formula.rows; left > 0;) {
            runner.rows_ = left < size ? left : size;
            runner.take<true>(all + formula.for_points.first, all + formula.for_points.end);
            left -= runner.rows_;
            for (std::size_t bank = Slot::first_operand; left > 0 && bank < formula.bank_count;
                 ++bank) {
                formula.firsts[bank] =
                    static_cast<Real*>(formula.firsts[bank]) + size * formula.strides[bank];
            }
        }
        runner.take<false>(all + formula.for_points.end, all + formula.end);
    }

private:
    using R = Reals<Real>;
    using Register = typename R::Register;
    static constexpr std::size_t width = LineValues::size;
    static constexpr std::size_t span = R::together * R::lanes;

    explicit FormulaRunner(const PlacedFormula& formula) : formula_(formula) {}

    struct Cursor {
        Real* at;
        std::size_t stride;
    };

    [[nodiscard]] Cursor cursor(Slot slot) const {
        return {static_cast<Real*>(formula_.firsts[slot.bank]) + slot.offset,
                formula_.strides[slot.bank]};
    }

    template <bool points, std::size_t inputs, class Function>
    void map(const Instruction& instruction, const Function& function) const {
        Cursor out = cursor(instruction.out);
        Cursor a = cursor(instruction.in[0]);
        Cursor b = inputs > 1 ? cursor(instruction.in[1]) : a;
        Cursor c = inputs > 2 ? cursor(instruction.in[2]) : a;
        for (std::size_t left = points ? rows_ : 1; left > 0; --left) {
#pragma GCC unroll 2
            for (std::size_t line = 0; line < width; line += span) {
                Register found[R::together];
                unrolled<R::together>([&](std::size_t part) {
                    const std::size_t at = line + part * R::lanes;
                    found[part] =
                        function(R::load(a.at + at), R::load(b.at + at), R::load(c.at + at));
                });
                unrolled<R::together>([&](std::size_t part) {
                    R::store(found[part], out.at + line + part * R::lanes);
                });
            }
            out.at += out.stride;
            a.at += a.stride;
            b.at += b.stride;
            c.at += c.stride;
        }
    }

    /// Sets `out` to `start` plus Σ a b, or Σ a, over so many rows. `start` may be null.
    template <bool products>
    static void add_up(Real* out, const Real* start, Cursor a, Cursor b, std::size_t rows) {
        for (std::size_t line = 0; line < width; line += span) {
            Register sums[R::together] = {};
            for (std::size_t row = 0; row < rows; ++row) {
                unrolled<R::together>([&](std::size_t part) {
                    const std::size_t at = line + part * R::lanes;
                    const Register own = R::load(a.at + row * a.stride + at);
                    sums[part] += products ? own * R::load(b.at + row * b.stride + at) : own;
                });
            }
            unrolled<R::together>([&](std::size_t part) {
                const std::size_t at = line + part * R::lanes;
                R::store(start != nullptr ? sums[part] + R::load(start + at) : sums[part],
                         out + at);
            });
        }
    }

    /// `part(line)` gives a register of the total with that number.
    template <class Part>
    void add_total(std::size_t number, const Part& part) const {
        if (formula_.by_line != nullptr) {
            for (std::size_t line = 0; line < width; line += R::lanes) {
                R::store(part(line), static_cast<Real*>(formula_.by_line) + number * width + line);
            }
        } else if (formula_.totals != nullptr) {
            Register sum = part(0);
#pragma GCC unroll 8
            for (std::size_t line = R::lanes; line < width; line += R::lanes) {
                sum += part(line);
            }
            formula_.totals[number] += R::sum_of(sum);
        }
    }

    /// Those that have a row for each line, and are no map.
    void take_on_lines(const Instruction& instruction) const {
        const Real* const a = cursor(instruction.in[0]).at;
        Real* const shares = cursor(instruction.in[1]).at;
        const std::size_t knots = formula_.knots;
        if (instruction.operation == Operation::blend) {
            Real* const heights = static_cast<Real*>(const_cast<void*>(formula_.heights));
            add_up<true>(cursor(instruction.out).at, nullptr, {shares, width},
                         {heights + instruction.number * knots * width, width}, knots);
        } else if (instruction.operation == Operation::total) {
            add_total(formula_.splines * knots + instruction.number,
                      [&](std::size_t line) { return R::load(a + line) * R::load(shares + line); });
        } else {
            for (std::size_t knot = 0; knot < knots; ++knot) {
                add_total(instruction.number * knots + knot, [&](std::size_t line) {
                    return R::load(a + line) * R::load(shares + knot * width + line);
                });
            }
        }
    }

    template <bool products>
    void take_sum(const Instruction& instruction) const {
        Real* const sum = cursor(instruction.out).at;
        add_up<products>(sum, sum, cursor(instruction.in[0]), cursor(instruction.in[1]), rows_);
    }

    template <bool points>
    [[gnu::noinline, gnu::flatten]] void take(const Instruction* at, const Instruction* end) const {
        for (; at != end; ++at) {
#define MWS_MAP(operation, inputs, result)                                            \
    case Operation::operation:                                                        \
        map<points, inputs>(*at, [](Register a, [[maybe_unused]] Register b,          \
                                    [[maybe_unused]] Register c) { return result; }); \
        break;
            switch (at->operation) {
                MWS_MAP(copy, 1, a)
                MWS_MAP(add, 2, a + b)
                MWS_MAP(subtract, 2, a - b)
                MWS_MAP(multiply, 2, a * b)
                MWS_MAP(divide, 2, a / b)
                MWS_MAP(multiply_add, 3, a * b + c)
                MWS_MAP(multiply_subtract, 3, a * b - c)
                MWS_MAP(subtract_product, 3, c - a * b)
                MWS_MAP(min, 2, R::min(a, b))
                MWS_MAP(max, 2, R::max(a, b))
                MWS_MAP(where_less, 3, a < b ? c : Register{})
                MWS_MAP(abs, 1, R::max(a, -a))
                MWS_MAP(sqrt, 1, native::sqrt(a))
                MWS_MAP(exp, 1, R::exp(a))
                MWS_MAP(log, 1, R::log(a))
                default:
                    if constexpr (!points) {
                        take_on_lines(*at);
                    } else if (at->operation == Operation::sum) {
                        take_sum<false>(*at);
                    } else {
                        take_sum<true>(*at);
                    }
            }
#undef MWS_MAP
        }
    }

    const PlacedFormula& formula_;
    /// The rows of the chunk.
    std::size_t rows_ = 0;
};

}  // namespace mws::kernels::MWS_ISA
