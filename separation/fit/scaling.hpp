// Coordinates in which a unit step in any direction changes the log-likelihood about as much.
#pragma once

#include <cstddef>
#include <vector>

#include "separation/fit/objective.hpp"

namespace mws {

/// Maps one value to a coordinate in which the likelihood is closer to a parabola.
class Warp {
public:
    /// The identity.
    Warp() = default;
    /// The logarithm of the distance from `pole`, on its `side`, which is 1 or -1.
    Warp(double pole, double side) : pole_(pole), side_(side) {}

    [[nodiscard]] double coordinate(double value) const;
    [[nodiscard]] double value(double coordinate) const;
    /// Of the value by the coordinate. Positive.
    [[nodiscard]] double slope(double value) const;

private:
    double pole_ = 0;
    double side_ = 0;
};

Warp warp_of(const Objective& objective, std::size_t index);

/// By value: roughly its error if all others were known, from the stars in each component.
Vector typical_steps(const Objective& objective, const Vector& vector);

}  // namespace mws
