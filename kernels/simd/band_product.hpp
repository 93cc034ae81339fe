// The product of a band matrix and rows of values, which is the lattice's convolution.
#pragma once

#include <cstddef>

#include "kernels/lattice.hpp"
#include "kernels/simd/pack.hpp"

namespace mws::kernels::MWS_ISA {

inline void multiply_band(const BandMatrix& matrix, IndexRange rows, IndexRange columns,
                          const LineValues* in, LineValues* out, bool add) {
    for (std::size_t lane = 0; lane < LineValues::size; lane += Pack::size) {
        for (std::size_t row = rows.first; row < rows.end; row += 2) {
            const IndexRange band = matrix.bands[row / 2];
            const std::size_t end = band.end < columns.end ? band.end : columns.end;
            const double* const entries = matrix.entries.data() + row * matrix.columns;
            Pack upper = add ? Pack::load(out[row].at + lane) : 0.0;
            Pack lower = add ? Pack::load(out[row + 1].at + lane) : 0.0;
            for (std::size_t at = band.first > columns.first ? band.first : columns.first; at < end;
                 ++at) {
                const Pack value = Pack::load(in[at - columns.first].at + lane);
                upper = mul_add(value, entries[at], upper);
                lower = mul_add(value, entries[at + matrix.columns], lower);
            }
            upper.store(out[row].at + lane);
            lower.store(out[row + 1].at + lane);
        }
    }
}

}  // namespace mws::kernels::MWS_ISA
