// A routine's products of matrices and rows.
#pragma once

#include "kernels/simd/reals.hpp"
#include "kernels/step_kernels.hpp"

namespace mws::kernels::MWS_ISA {

template <class Real>
class LinearRunner {
public:
    static void run(const PlacedStep& step) {
        if (step.kind == Step::Kind::product) {
            multiply<rows_together>(step, 0);
        } else if (step.kind == Step::Kind::dots) {
            take_dots(step);
        } else if (step.kind == Step::Kind::along_tile) {
            step.number == 1 ? map_tile<true, 4>(step) : map_tile<true, 8>(step);
        } else {
            step.number == 1 ? map_tile<false, 4>(step) : map_tile<false, 8>(step);
        }
    }

private:
    using R = Reals<Real>;
    using Register = typename R::Register;
    static constexpr std::size_t width = LineValues::size;
    /// Their sums fill most of the registers.
    static constexpr std::size_t rows_together = native::lanes == 8 ? 4 : 3;

    static Real* row_of(const PlacedRows& rows, std::size_t row) {
        return static_cast<Real*>(rows.first) + row * rows.stride;
    }

    template <std::size_t count>
    using Sums = Register[count][R::together];

    template <std::size_t count>
    MWS_INLINE static void add_term(const PlacedTerm& term, std::size_t row, std::size_t line,
                                    Sums<count>& sums) {
        if (term.matrix.first == nullptr) {
            unrolled<count * R::together>([&](std::size_t at) {
                sums[at / R::together][at % R::together] += R::load(
                    row_of(term.rows, row + at / R::together) + line + at % R::together * R::lanes);
            });
            return;
        }
        const Real* entries = row_of(term.matrix, row);
        const std::size_t stride = term.matrix.stride;
        std::size_t first = term.first_column;
        std::size_t end = term.end_column;
        if (term.banded) {
            const auto own_first = static_cast<std::size_t>(static_cast<int>(entries[-2]));
            const auto own_end =
                static_cast<std::size_t>(static_cast<int>((entries + (count - 1) * stride)[-1]));
            first = own_first > first ? own_first : first;
            end = own_end < end ? own_end : end;
        }
        const Real* in = row_of(term.rows, first - term.first_column) + line;
        entries += first * term.column_stride;
        for (; first < end; ++first, in += term.rows.stride, entries += term.column_stride) {
            Register factors[count];
            unrolled<count>([&](std::size_t at) { factors[at] = R::all(entries[at * stride]); });
            unrolled<R::together>([&](std::size_t part) {
                Register value = R::load(in + part * R::lanes);
                native::keep_in_register(value);
                unrolled<count>([&](std::size_t at) { sums[at][part] += factors[at] * value; });
            });
        }
    }

    /// From that row on, so many at a time, and then the rest.
    template <std::size_t count>
    [[gnu::flatten]] static void multiply(const PlacedStep& step, std::size_t row) {
        for (; row + count <= step.rows; row += count) {
            for (std::size_t line = 0; line < width; line += R::together * R::lanes) {
                Sums<count> sums = {};
                for (std::size_t term = 0; term < step.term_count; ++term) {
                    add_term<count>(step.terms[term], row, line, sums);
                }
                unrolled<count * R::together>([&](std::size_t at) {
                    R::store(sums[at / R::together][at % R::together],
                             row_of(step.out, row + at / R::together) + line +
                                 at % R::together * R::lanes);
                });
            }
        }
        if constexpr (count > 1) {
            multiply<count - 1>(step, row);
        }
    }

    [[gnu::flatten]] static void take_dots(const PlacedStep& step) {
        constexpr std::size_t count = 4;
        for (std::size_t at = 0; at < step.number; ++at) {
            for (std::size_t first = 0; first < step.rows; first += count) {
                Register sums[count] = {};
                std::size_t rows[count];
                unrolled<count>([&](std::size_t own) {
                    rows[own] = first + own < step.rows ? first + own : first;
                });
                for (const PlacedTerm* term = step.terms; term != step.terms + step.term_count;
                     ++term) {
                    if (at >= term->end_column) {
                        continue;
                    }
#pragma GCC unroll 4
                    for (std::size_t line = 0; line < width; line += R::lanes) {
                        const Register factor = R::load(row_of(term->matrix, at) + line);
                        unrolled<count>([&](std::size_t own) {
                            sums[own] += factor * R::load(row_of(term->rows, rows[own]) + line);
                        });
                    }
                }
                unrolled<count>([&](std::size_t own) {
                    row_of(step.out, at)[first + own] =
                        first + own < step.rows ? R::sum_of(sums[own]) : 0;
                });
            }
        }
    }

    /// The tile has `height` rows of eight lines.
    template <bool along, std::size_t height>
    [[gnu::flatten]] static void map_tile(const PlacedStep& step) {
        constexpr std::size_t side = 8;
        using S = Reals<Real, side>;
        const std::size_t next_block = step.rows * width;
        const auto place_of = [&](std::size_t row) {
            return row * side % width + row * side / width * next_block;
        };
        for (std::size_t node = 0; node < step.rows; ++node) {
            for (std::size_t line = 0; line < side; line += S::lanes) {
                typename S::Register sums[height] = {};
                for (const PlacedTerm* term = step.terms; term != step.terms + step.term_count;
                     ++term) {
                    const Real* const in = row_of(term->rows, node);
                    const Real* const matrix = row_of(term->matrix, 0);
                    if (matrix == nullptr) {
                        unrolled<height>([&](std::size_t row) {
                            sums[row] += S::load(in + place_of(row) + line);
                        });
                        continue;
                    }
#pragma GCC unroll 2
                    for (std::size_t inner = 0; inner < (along ? side : height); ++inner) {
                        const auto shared =
                            S::load((along ? matrix + inner * side : in + place_of(inner)) + line);
                        unrolled<height>([&](std::size_t row) {
                            sums[row] += shared * (along ? in[place_of(row) + inner]
                                                         : matrix[inner * side + row]);
                        });
                    }
                }
                unrolled<height>([&](std::size_t row) {
                    S::store(sums[row], row_of(step.out, node) + place_of(row) + line);
                });
            }
        }
    }
};

}  // namespace mws::kernels::MWS_ISA
