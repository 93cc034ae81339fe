// Blocks of lines of sight, as the kernels take them. docs/engine.md has the method.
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

/// How many LineValues hold so many numbers.
inline std::size_t blocks_for(std::size_t count) {
    return (count + LineValues::size - 1) / LineValues::size;
}

/// Calls `step(line)` for each line. No step may read what another writes, so the loop is
/// vectorised whatever it touches.
template <std::size_t count = LineValues::size, class Step>
void for_each_line(const Step& step) {
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC ivdep
#endif
    for (std::size_t line = 0; line < count; ++line) {
        step(line);
    }
}

/// `value(line)` on each line.
template <class Value>
LineValues on_each_line(const Value& value) {
    LineValues values;
    for_each_line([&](std::size_t line) { values.at[line] = value(line); });
    return values;
}

inline LineValues on_all_lines(double value) {
    return on_each_line([&](auto) { return value; });
}

inline LineValues operator*(const LineValues& a, const LineValues& b) {
    return on_each_line([&](auto line) { return a.at[line] * b.at[line]; });
}

inline void add_scaled(LineValues& sum, double scale, const LineValues& values) {
    for_each_line([&](auto line) { sum.at[line] += scale * values.at[line]; });
}

/// Sums the lines in a fixed order that suits every width of register.
inline double sum_of(const LineValues& values) {
    constexpr std::size_t lanes = 8;
    double sums[lanes];
    for (std::size_t at = 0; at < lanes; ++at) {
        sums[at] = (values.at[at] + values.at[at + lanes]) +
                   (values.at[at + 2 * lanes] + values.at[at + 3 * lanes]);
    }
    return ((sums[0] + sums[4]) + (sums[2] + sums[6])) +
           ((sums[1] + sums[5]) + (sums[3] + sums[7]));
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

    [[nodiscard]] std::size_t size() const { return end - first; }
};

}  // namespace mws::kernels
