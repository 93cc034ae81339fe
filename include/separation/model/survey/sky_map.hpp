// A HEALPix map of any resolution. It takes memory only where its values differ.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>

#include "separation/model/coordinates.hpp"
#include "separation/model/parameter_table.hpp"

namespace mws::limits {
/// The pixels of one map that differ from their neighbours. A whole map of nside 4096 has fewer.
inline constexpr std::size_t map_pixels = 210'000'000;
}  // namespace mws::limits

namespace mws::survey {

/// It is 0 wherever it has not been set. Directions are in the axes of its own frame.
class SkyMap {
public:
    static constexpr int finest_order = 29;

    struct Pixel {
        /// nside is 2^order.
        int order;
        std::uint64_t nested;
        /// Finite, and not negative.
        float value;
    };

    /// Throws InputError if there is no such pixel, if it has another value already, or past the
    /// limit.
    void set(const Pixel& pixel);
    /// Joins equal neighbours. Call it once all are set.
    void merge();

    /// Calls `visit` for the pixels that are not 0, in nested order.
    void for_each_pixel(const std::function<void(const Pixel&)>& visit) const;
    [[nodiscard]] double greatest() const { return greatest_; }
    [[nodiscard]] double at(Vec3 direction) const;
    // These give the value if it is the same all over. They may give nothing although it is.
    [[nodiscard]] std::optional<double> over(const Cone& cone) const;
    [[nodiscard]] std::optional<double> over(unsigned face, Interval x, Interval y) const;

    // What a survey file had to say of the map's file, and must say again.
    std::optional<int> file_nside;
    std::optional<bool> file_nested;

private:
    /// A value's bits, or with the sign's bit the place of its four quarters.
    using Node = std::uint32_t;

    void merge(Node& node);
    [[nodiscard]] std::optional<Node> common(Node node, Interval x, Interval y) const;

    std::array<Node, 12> faces_{};
    std::deque<std::array<Node, 4>> quarters_;
    float greatest_ = 0;
};

}  // namespace mws::survey
