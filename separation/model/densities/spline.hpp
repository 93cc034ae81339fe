#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "separation/model/densities/density.hpp"

namespace mws::survey {

/// Natural cubic splines on fixed knots. They are constant beyond the end knots.
class Splines {
public:
    /// There must be at least two knots, in ascending order.
    explicit Splines(Vector knots) : knots_(std::move(knots)) {}

    [[nodiscard]] const Vector& knots() const { return knots_; }
    /// The second derivatives at the knots, of the spline through those values.
    [[nodiscard]] Vector bends(std::span<const double> values) const;
    [[nodiscard]] double at(double position, std::span<const double> values,
                            std::span<const double> bends) const;
    /// Appends a row for each knot, such that spline(position) = Σ share × the knot's value.
    void add_shares(const LineValues& positions, std::vector<LineValues>& shares) const;
    /// The spline through those values, which here goes on straight past the end knots.
    [[nodiscard]] Symbol extended(Symbol position, std::span<const Symbol> values) const;

private:
    [[nodiscard]] std::size_t interval_of(double position) const;
    /// For each knot, the second derivatives of the spline that is 1 there and 0 at the others.
    [[nodiscard]] const std::vector<Vector>& unit_bends() const;

    Vector knots_;
    std::shared_ptr<Lazy<std::vector<Vector>>> unit_bends_ =
        std::make_shared<Lazy<std::vector<Vector>>>();
};

}  // namespace mws::survey
