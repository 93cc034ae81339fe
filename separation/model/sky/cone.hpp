#pragma once

#include <algorithm>
#include <array>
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

/// The direction in which second moments are least, as the pole of a stripe is for its directions.
inline Vec3 weakest_axis(const std::array<Vec3, 3>& moments) {
    // It is the adjugate's strongest.
    const std::array adjugate{cross(moments[1], moments[2]), cross(moments[2], moments[0]),
                              cross(moments[0], moments[1])};
    Vec3 axis = normalised({0.3, 0.5, 0.8});
    for (int step = 0; step < 50; ++step) {
        axis = normalised(1e-30 * axis + Vec3{dot(adjugate[0], axis), dot(adjugate[1], axis),
                                              dot(adjugate[2], axis)});
    }
    return axis;
}

/// The angle from a cone to the direction of `place`, or 0 if the cone holds it.
inline double gap_between(const Cone& cone, Vec3 place) {
    return std::max(
        0.0, std::atan2(length(cross(cone.middle, place)), dot(cone.middle, place)) - cone.radius);
}

}  // namespace mws
