// Where a catalogue has more stars than a model expects, and so where a new stream may lie.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "common/random.hpp"
#include "kernels/patch.hpp"
#include "separation/likelihood/evaluator.hpp"

namespace mws {

/// Counts in cells of mu and magnitude.
class Residuals {
public:
    Residuals(const Evaluator& evaluator, std::span<const Star> stars);

    /// A stream that would hold one of the excesses, a significant one most often. Its axis
    /// lies in the stripe's plane, as few random ones do. Nothing if the vector fails.
    [[nodiscard]] std::optional<Stream> excess(const Vector& vector, Random& random,
                                               const Pulse& pulse) const;

private:
    kernels::StripeFrame frame_;
    Area area_;
    std::size_t columns_;
    double star_count_;
    Vector counts_;
    /// It has points in place of stars, a few in each cell that the cuts leave.
    std::optional<Evaluator> probe_;
    /// By point: its cell, and the volume that it stands for.
    std::vector<std::pair<std::size_t, double>> points_;
};

/// Sets its theta and phi.
void point_along(Stream& stream, Vec3 axis);

}  // namespace mws
