#include "separation/likelihood/refinement.hpp"

#include "kernels/vectorised.hpp"

namespace mws::survey {
namespace {

constexpr std::size_t side = Lattice::along;

/// The product of two square matrices, each given as a function from a row's number to its start.
template <bool add>
void multiply_squares(auto left, auto right, auto product) {
    for (std::size_t row = 0; row < side; ++row) {
        double sums[side];
        for (std::size_t at = 0; at < side; ++at) {
            sums[at] = add ? product(row)[at] : 0;
        }
#pragma GCC unroll 8
        for (std::size_t inner = 0; inner < side; ++inner) {
            for (std::size_t at = 0; at < side; ++at) {
                sums[at] += left(row)[inner] * right(inner)[at];
            }
        }
        for (std::size_t at = 0; at < side; ++at) {
            product(row)[at] = sums[at];
        }
    }
}

}  // namespace

Refinement::Refinement(const kernels::CpuPath& path) : path_(path) {
    const Panels nodes({0, 1}, 1, side);
    for (std::size_t half = 0; half < 2; ++half) {
        for (std::size_t row = 0; row < side; ++row) {
            nodes.interpolate((static_cast<double>(half) + nodes.node(row)) / 2,
                              matrices_[half][row]);
            for (std::size_t at = 0; at < side; ++at) {
                transposes_[half][at][row] = matrices_[half][row][at];
            }
        }
    }
}

template <bool back>
void Refinement::apply(const Lattice::Tile& tile, const Lattice::Tile& half,
                       std::span<const kernels::LineValues> in,
                       std::span<kernels::LineValues> out) const {
    const bool lengthwise = half.latitude == tile.latitude;
    const Square& matrix =
        (lengthwise == back ? matrices_ : transposes_)[&half == tile.halves[0] ? 0 : 1];
    const std::size_t nodes = in.size() / 2;
    kernels::vectorised(path_, [&] {
        const auto rows_of = [&](auto& list, std::size_t node) {
            return [first = &list[node], nodes](std::size_t row) {
                return first[row / 4 * nodes].at + row % 4 * side;
            };
        };
        const auto own = [&](std::size_t row) { return matrix[row].data(); };
        for (std::size_t node = 0; node < nodes; ++node) {
            if (lengthwise) {
                multiply_squares<back>(rows_of(in, node), own, rows_of(out, node));
            } else {
                multiply_squares<back>(own, rows_of(in, node), rows_of(out, node));
            }
        }
    });
}

void Refinement::interpolate(const Lattice::Tile& tile, const Lattice::Tile& half,
                             std::span<const kernels::LineValues> values,
                             std::span<kernels::LineValues> on_half) const {
    apply<false>(tile, half, values, on_half);
}

void Refinement::gather(const Lattice::Tile& tile, const Lattice::Tile& half,
                        std::span<const kernels::LineValues> on_half,
                        std::span<kernels::LineValues> weights) const {
    apply<true>(tile, half, on_half, weights);
}

}  // namespace mws::survey
