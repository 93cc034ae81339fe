#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "separation/model/parameter_table.hpp"

namespace mws {

/// An interval in equal panels, each with the nodes of a Gauss-Legendre rule.
class Panels {
public:
    Panels(Interval interval, std::size_t count, std::size_t order);

    [[nodiscard]] std::size_t size() const { return count_ * nodes_.size(); }
    [[nodiscard]] double width() const { return width_; }
    [[nodiscard]] double node(std::size_t index) const;
    /// The first node of the panel that holds `position`, or of the nearest one.
    [[nodiscard]] std::size_t panel_start(double position) const;

    /// Fills in that panel's Lagrange polynomials at `position`, and returns its first node.
    std::size_t interpolate(double position, std::span<double> polynomials) const;
    /// Like `interpolate`, but linear between neighbouring nodes, so that no weight is negative.
    std::size_t share(double position, std::span<double> shares) const;

private:
    double start_;
    double width_;
    std::size_t count_;
    /// One panel's nodes, on the interval from 0 to 1.
    std::vector<double> nodes_;
    std::vector<double> normalisers_;
};

/// The error of interpolating a Gaussian of height 1 through eight, or four, nodes over `width`.
inline double error_of_eight(double width, double sigma) {
    const double ratio = width * width / (16 * sigma * sigma);
    return 0.01 * (ratio * ratio) * (ratio * ratio);
}
inline double error_of_four(double width, double sigma) {
    const double ratio = width * width / (16 * sigma * sigma);
    return 0.41 * ratio * ratio;
}

}  // namespace mws
