#include "separation/likelihood/lattice/refinement.hpp"

#include <utility>

#include "kernels/vectorised.hpp"

namespace mws::survey {
namespace {

using kernels::LineValues;

using Square = std::array<std::array<double, Lattice::along>, Lattice::along>;

/// For a rule of `order` nodes: the matrix that interpolates to the nodes of one half, by rows, or
/// its transpose.
template <std::size_t order>
const Square& halving(std::size_t half, bool transposed) {
    static const auto matrices = [] {
        std::array<std::array<Square, 2>, 2> made{};
        const Panels nodes({0, 1}, 1, order);
        for (std::size_t side = 0; side < 2; ++side) {
            for (std::size_t row = 0; row < order; ++row) {
                nodes.interpolate((static_cast<double>(side) + nodes.node(row)) / 2,
                                  made[side][0][row]);
                for (std::size_t at = 0; at < order; ++at) {
                    made[side][1][at][row] = made[side][0][row][at];
                }
            }
        }
        return made;
    }();
    return matrices[half][transposed ? 1 : 0];
}

/// Sets or adds out[at] = Σ factors[inner] × rows(inner)[at], along one row of a tile.
template <bool add, std::size_t inners>
void combine(const double* factors, auto rows, double* out) {
    kernels::for_each_line<Lattice::along>([&](std::size_t at) {
        double sum = add ? out[at] : 0;
        [&]<std::size_t... inner>(std::index_sequence<inner...>) {
            ((sum += factors[inner] * rows(inner)[at]), ...);
        }(std::make_index_sequence<inners>{});
        out[at] = sum;
    });
}

template <bool back, std::size_t across>
void refine(const Refinement& step, const LineValues* in, LineValues* out) {
    const bool lengthwise = step.half.latitude == step.tile.latitude;
    const std::size_t half = &step.half == step.tile.halves[0] ? 0 : 1;
    // A copy cannot alias the output, so it may stay in registers.
    kernels::vectorised(step.path, [&, nodes = step.nodes,
                                    matrix = lengthwise ? halving<Lattice::along>(half, !back)
                                                        : halving<across>(half, back)] {
        for (std::size_t node = 0; node < nodes; ++node) {
            const auto row_of = [&](auto* list, std::size_t row) {
                return list[node + row / Lattice::block_rows * nodes].at +
                       row % Lattice::block_rows * Lattice::along;
            };
            if (lengthwise) {
#pragma GCC unroll 8
                for (std::size_t row = 0; row < across; ++row) {
                    combine<back, Lattice::along>(
                        row_of(in, row), [&](std::size_t at) { return matrix[at].data(); },
                        row_of(out, row));
                }
            } else {
#pragma GCC unroll 8
                for (std::size_t row = 0; row < across; ++row) {
                    combine<back, across>(
                        matrix[row].data(), [&](std::size_t at) { return row_of(in, at); },
                        row_of(out, row));
                }
            }
        }
    });
}

}  // namespace

void Refinement::interpolate(const LineValues* values, LineValues* on_half) const {
    (across == Lattice::along ? refine<false, Lattice::along>
                              : refine<false, Lattice::block_rows>)(*this, values, on_half);
}

void Refinement::gather(const LineValues* on_half, LineValues* weights) const {
    (across == Lattice::along ? refine<true, Lattice::along>
                              : refine<true, Lattice::block_rows>)(*this, on_half, weights);
}

}  // namespace mws::survey
