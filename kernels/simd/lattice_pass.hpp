// The sums over one tile of the lattice. They need only a component's density at points, and its
// weighted moments.
#pragma once

#include <cstddef>
#include <numbers>

#include "kernels/lattice.hpp"
#include "kernels/simd/lines.hpp"

namespace mws::kernels::MWS_ISA {

/// Nodes whose densities are stored one by one, as well as summed.
struct KeptNodes {
    static constexpr bool tilted = false;
    const RadialNode* nodes;
    std::size_t count;
    Pack* densities;
};

/// A node whose weight differs from line to line.
struct LineNode {
    Pack weight;
    double distance;
};

MWS_INLINE double position_of(const LineNode& node) { return node.distance; }

MWS_INLINE Lines lines_at(const TileLines& tile, std::size_t lane) {
    return {Pack::load(tile.x.at + lane), Pack::load(tile.y.at + lane),
            Pack::load(tile.z.at + lane)};
}

/// Calls `take(row, sum)` for each of `rows`, with sum = Σ matrix[row][at] × column(at).
template <class Column, class Take>
MWS_INLINE void multiply(const BandMatrix& matrix, IndexRange rows, IndexRange columns,
                         Column column, Take take) {
    for (std::size_t row = rows.first; row < rows.end; row += 2) {
        const IndexRange band = matrix.bands[row / 2];
        const std::size_t end = band.end < columns.end ? band.end : columns.end;
        const double* const entries = matrix.entries.data() + row * matrix.columns;
        Pack upper = 0.0;
        Pack lower = 0.0;
        for (std::size_t at = band.first > columns.first ? band.first : columns.first; at < end;
             ++at) {
            const Pack value = column(at);
            upper = mul_add(value, entries[at], upper);
            lower = mul_add(value, entries[at + matrix.columns], lower);
        }
        take(row, upper);
        take(row + 1, lower);
    }
}

template <template <bool> class DensityLines, class Component>
void see(const Component& density, const TileLines& tile, const Sight& sight, LineValues* seen) {
    [[maybe_unused]] const native::SubnormalsFlushed flushed;
    const Convolution& convolution = *sight.convolution;
    const std::size_t first = sight.distances.first;
    const std::size_t count = sight.distances.end - first;
    RadialNode nodes[Sight::most_distances];
    for (std::size_t at = 0; at < count; ++at) {
        nodes[at] = {convolution.distances[first + at], 1};
    }
    const IndexRange magnitudes{convolution.backward.bands[first / 2].first & ~std::size_t{1},
                                convolution.backward.bands[sight.distances.end / 2 - 1].end};
    Pack densities[Sight::most_distances];
    for (std::size_t lane = 0; lane < LineValues::size; lane += Pack::size) {
        DensityLines<false>(density, lines_at(tile, lane)).add(KeptNodes{nodes, count, densities});
        multiply(
            convolution.forward, magnitudes, sight.distances,
            [&](std::size_t at) { return densities[at - first]; },
            [&](std::size_t row, const Pack& sum) {
                mul_add(sum, sight.scale, Pack::load(seen[row].at + lane))
                    .store(seen[row].at + lane);
            });
    }
}

template <template <bool> class DensityLines, class Component>
Moments trace(const Component& density, const TileLines& tile, const Sight& sight,
              const LineValues* influence) {
    [[maybe_unused]] const native::SubnormalsFlushed flushed;
    const Convolution& convolution = *sight.convolution;
    const std::size_t first = sight.distances.first;
    LineNode nodes[Sight::most_distances];
    Moments total;
    for (std::size_t lane = 0; lane < LineValues::size; lane += Pack::size) {
        multiply(
            convolution.backward, sight.distances, {0, convolution.backward.columns},
            [&](std::size_t at) { return Pack::load(influence[at].at + lane); },
            [&](std::size_t row, const Pack& sum) {
                nodes[row - first] = {sum, convolution.distances[row]};
            });
        DensityLines<true> lines(density, lines_at(tile, lane));
        lines.add(PlainNodes<LineNode>{nodes, sight.distances.end - first});
        add_weighted<true>(total, lines.moments(), sight.scale);
    }
    return total;
}

inline void multiply_band(const BandMatrix& matrix, IndexRange rows, IndexRange columns,
                          const LineValues* in, LineValues* out) {
    for (std::size_t lane = 0; lane < LineValues::size; lane += Pack::size) {
        multiply(
            matrix, rows, columns,
            [&](std::size_t at) { return Pack::load(in[at - columns.first].at + lane); },
            [&](std::size_t row, const Pack& sum) { sum.store(out[row].at + lane); });
    }
}

inline void sum_products(const LineValues* one, const LineValues* other, std::size_t rows,
                         LineValues& sums) {
    for (std::size_t lane = 0; lane < LineValues::size; lane += Pack::size) {
        Pack sum = 0.0;
        for (std::size_t row = 0; row < rows; ++row) {
            sum = mul_add(Pack::load(one[row].at + lane), Pack::load(other[row].at + lane), sum);
        }
        sum.store(sums.at + lane);
    }
}

inline double weigh(LineValues* seen, const LineValues* weights, std::size_t magnitudes,
                    bool influence) {
    Pack sum = 0.0;
    for (std::size_t row = 0; row < magnitudes; ++row) {
        for (std::size_t lane = 0; lane < LineValues::size; lane += Pack::size) {
            const Pack total = Pack::load(seen[row].at + lane);
            const Pack weight = Pack::load(weights[row].at + lane);
            sum = mul_add(log2(total), weight, sum);
            if (influence) {
                (weight / total).store(seen[row].at + lane);
            }
        }
    }
    return sum_of(sum) * (std::numbers::ln2 / std::numbers::ln10);
}

inline void add_products(LineValues* fields, std::size_t count, std::size_t magnitudes,
                         const LineValues* total, const LineValues* counts, double* sums) {
    [[maybe_unused]] const native::SubnormalsFlushed flushed;
    const auto at = [&](std::size_t field, std::size_t row) {
        return fields[field * magnitudes + row].at;
    };
    for (std::size_t row = 0; row < magnitudes; ++row) {
        for (std::size_t lane = 0; lane < LineValues::size; lane += Pack::size) {
            const Pack seen = Pack::load(total[row].at + lane);
            const Pack factor =
                if_less(0.0, seen, sqrt(Pack::load(counts[row].at + lane)) / seen, 0.0);
            for (std::size_t field = 0; field < count; ++field) {
                (Pack::load(at(field, row) + lane) * factor).store(at(field, row) + lane);
            }
        }
    }
    for (std::size_t one = 0; one < count; ++one) {
        for (std::size_t other = 0; other <= one; ++other) {
            Pack sum = 0.0;
            for (std::size_t row = 0; row < magnitudes; ++row) {
                for (std::size_t lane = 0; lane < LineValues::size; lane += Pack::size) {
                    sum = mul_add(Pack::load(at(one, row) + lane),
                                  Pack::load(at(other, row) + lane), sum);
                }
            }
            sums[one * count + other] += sum_of(sum);
        }
    }
}

}  // namespace mws::kernels::MWS_ISA
