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
    /// The range that each node's weight stands for. It holds the node.
    [[nodiscard]] std::vector<Interval> cells() const;
    /// The first node of the panel that holds `position`, or of the nearest one.
    [[nodiscard]] std::size_t panel_start(double position) const;

    /// Fills in that panel's Lagrange polynomials at `position`, and returns its first node.
    std::size_t interpolate(double position, std::span<double> polynomials) const;

private:
    double start_;
    double width_;
    std::size_t count_;
    /// One panel's nodes, on the interval from 0 to 1.
    std::vector<double> nodes_;
    std::vector<double> normalisers_;
};

}  // namespace mws
