#pragma once

#include <algorithm>
#include <cmath>
#include <functional>

#include "separation/model/coordinates.hpp"

namespace mws {

/// A cone about the mean of the directions that contains them all.
template <class Range, class Direction = std::identity>
Cone cone_about(const Range& range, Direction direction = {}) {
    Vec3 sum{1e-30, 0, 0};
    for (const auto& one : range) {
        sum = sum + std::invoke(direction, one);
    }
    const Vec3 middle = normalised(sum);
    double squared_chord = 0;
    for (const auto& one : range) {
        const Vec3 chord = std::invoke(direction, one) - middle;
        squared_chord = std::max(squared_chord, dot(chord, chord));
    }
    return {middle, 2 * std::asin(std::min(1.0, std::sqrt(squared_chord) / 2))};
}

}  // namespace mws
