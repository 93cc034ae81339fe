// The lattice as the kernels take it. docs/lattice.md has the method.
#pragma once

#include <cstddef>
#include <vector>

#include "common/vec3.hpp"

namespace mws::kernels {

/// A value for each of a tile's lines of sight.
struct alignas(64) LineValues {
    static constexpr std::size_t size = 32;
    double at[size];
};

/// `value(line)` on each line. Nothing is stored until all are known, so the loop is vectorised
/// whatever it reads.
template <class Value>
LineValues on_each_line(const Value& value) {
    LineValues values;
    for (std::size_t line = 0; line < LineValues::size; ++line) {
        values.at[line] = value(line);
    }
    return values;
}

/// The unit vectors of a block of lines of sight.
struct TileLines {
    LineValues x;
    LineValues y;
    LineValues z;

    [[nodiscard]] Vec3 operator[](std::size_t line) const {
        return {x.at[line], y.at[line], z.at[line]};
    }
    void set(std::size_t line, Vec3 direction) {
        x.at[line] = direction.x;
        y.at[line] = direction.y;
        z.at[line] = direction.z;
    }
};

struct IndexRange {
    std::size_t first = 0;
    std::size_t end = 0;
};

/// A matrix with an even number of rows, each pair of which is 0 outside its band of columns.
struct BandMatrix {
    std::size_t columns = 0;
    std::vector<double> entries;
    std::vector<IndexRange> bands;
};

/// Takes a density at true distances along a line to the observed density at apparent magnitudes.
struct Convolution {
    std::vector<double> distances;
    /// The matrix, with a row for each magnitude and a column for each distance.
    BandMatrix forward;
    /// Its transpose.
    BandMatrix backward;
};

/// The nodes at which one component is evaluated in one tile.
struct Sight {
    static constexpr std::size_t most_distances = 256;
    const Convolution* convolution = nullptr;
    /// The distance nodes at which it is not negligible. Both ends are even.
    IndexRange distances;
    double scale = 1;
};

}  // namespace mws::kernels
