// A box of the grid, a run of each axis, and bounds on where it lies in space.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <limits>

#include "kernels/density.hpp"
#include "separation/model/parameter_table.hpp"
#include "separation/workunit/quadrature/rule_tree.hpp"

namespace mws {

/// A value for each axis: the radial one, mu and nu.
using PerAxis = std::array<double, 3>;

/// More nodes than any rule has.
inline constexpr double unresolvable = std::numeric_limits<double>::infinity();

class Box {
public:
    Box(const kernels::StripeFrame& frame, const RadialTree::Run& radial, const AngleTree::Run& mu,
        const AngleTree::Run& nu)
        : frame_(&frame), radial_(&radial), mu_(&mu), nu_(&nu) {
        const kernels::AngleNode& m = mu.middle();
        const kernels::AngleNode& n = nu.middle();
        const Vec3 in_plane = m.cos * frame.mu_0 + m.sin * frame.mu_90;
        direction_ = n.cos * in_plane + n.sin * frame.pole;
        by_mu_ = (n.cos * mu.half_length()) * (m.cos * frame.mu_90 - m.sin * frame.mu_0);
        by_nu_ = nu.half_length() * (n.cos * frame.pole - n.sin * in_plane);
    }

    [[nodiscard]] Box half(std::size_t axis, std::size_t side) const {
        return {*frame_, axis == 0 ? radial_->half(side) : *radial_,
                axis == 1 ? mu_->half(side) : *mu_, axis == 2 ? nu_->half(side) : *nu_};
    }

    [[nodiscard]] kernels::Patch patch(const std::array<std::size_t, 3>& orders) const {
        return {mu_->nodes(orders[1]), nu_->nodes(orders[2]), radial_->nodes(orders[0])};
    }

    [[nodiscard]] std::array<std::size_t, 3> counts() const {
        return {radial_->count(), mu_->count(), nu_->count()};
    }

    [[nodiscard]] double weight() const {
        return radial_->middle().weight * mu_->middle().weight * nu_->middle().weight;
    }

    [[nodiscard]] Interval distances() const {
        return {radial_->middle().distance - radial_->half_length(),
                radial_->middle().distance + radial_->half_length()};
    }

    /// Half of each side, in kpc at the far end.
    [[nodiscard]] PerAxis half_sides() const {
        const double far = distances().max;
        return {radial_->half_length(), far * mu_->half_length(), far * nu_->half_length()};
    }

    /// Half the angle through which each side bends.
    [[nodiscard]] PerAxis half_angles() const {
        return {0, mu_->half_length(), nu_->half_length()};
    }

    [[nodiscard]] Vec3 centre() const {
        return kernels::sun + radial_->middle().distance * direction_;
    }

    /// Bounds dot(vector, u) for every direction u in the box.
    [[nodiscard]] Interval directions_along(Vec3 vector) const {
        const double angle = mu_->half_length() + nu_->half_length();
        // The last term bounds the curvature, and the frame's slight departure from orthogonality.
        const double spread = std::abs(dot(vector, by_mu_)) + std::abs(dot(vector, by_nu_)) +
                              length(vector) * (angle * angle / 2 + 1e-11);
        const double middle = dot(vector, direction_);
        return {middle - spread, middle + spread};
    }

    /// Bounds dot(vector, point) for every point in the box.
    [[nodiscard]] Interval points_along(Vec3 vector) const {
        const auto [low, high] = directions_along(vector);
        const auto [near, far] = distances();
        const double at_sun = dot(vector, kernels::sun);
        return {at_sun + std::min(low * near, low * far),
                at_sun + std::max(high * near, high * far)};
    }

    /// Bounds sqrt(Σ dot(row, point - origin)^2) over the box. The rows must be orthogonal.
    template <std::size_t size>
    [[nodiscard]] Interval lengths(const std::array<Vec3, size>& rows, Vec3 origin = {}) const {
        const Vec3 offset = centre() - origin;
        Vec3 outward;
        double at_centre = 0;
        double low = 0;
        double high = 0;
        for (const Vec3& row : rows) {
            const double coordinate = dot(row, offset);
            outward = outward + coordinate * row;
            at_centre += coordinate * coordinate;
            const Interval range = points_along(row);
            const double least = range.min - dot(row, origin);
            const double most = range.max - dot(row, origin);
            const double nearest = std::max({least, -most, 0.0});
            low += nearest * nearest;
            high += std::max(least * least, most * most);
        }
        // A length is convex, so its tangent plane at the centre lies below it everywhere.
        const double tangent =
            (points_along(outward).min - dot(outward, origin)) / std::sqrt(at_centre);
        return {std::max(std::sqrt(low), tangent), std::sqrt(high)};
    }

private:
    const kernels::StripeFrame* frame_;
    const RadialTree::Run* radial_;
    const AngleTree::Run* mu_;
    const AngleTree::Run* nu_;
    Vec3 direction_;
    /// The change of direction from the middle to the end of each angle's run, to first order.
    Vec3 by_mu_;
    Vec3 by_nu_;
};

}  // namespace mws
