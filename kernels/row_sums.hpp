// Sums over many rows, which stay in registers since their lines are unrolled.
#pragma once

#include "kernels/lattice.hpp"

namespace mws::kernels {

/// Σ term(row, line) over so many rows.
template <class Term>
LineValues sum_of_rows(std::size_t rows, const Term& term) {
    LineValues sum{};
    for (std::size_t row = 0; row < rows; ++row) {
#pragma GCC unroll 8
        for (std::size_t line = 0; line < LineValues::size; ++line) {
            sum.at[line] += term(row, line);
        }
    }
    return sum;
}

}  // namespace mws::kernels
