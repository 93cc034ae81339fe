#include <algorithm>
#include <array>

#include "kernels/gauss_order.hpp"
#include "separation/workunit/quadrature/density_bounds.hpp"

namespace mws {
namespace {

/// The box's distances from the axis, in sigmas.
Interval sigmas_from_axis(const kernels::Stream& stream, const Box& box) {
    const auto [low, high] =
        box.lengths(std::array{stream.across_x, stream.across_y}, stream.centre);
    return {low / stream.sigma, high / stream.sigma};
}

/// The number of nodes for a side that is 2 * `half` sigmas long and bends through 2 *
/// `half_angle`.
double side_order(double half, double half_angle, double gap, double nats) {
    double order = unresolvable;
    for (const kernels::Ellipse& ellipse : kernels::ellipses) {
        // An imaginary angle y moves a point by sinh y along the arc and cosh y - 1 outwards. The
        // series bound these as far as they are used.
        const double y = half_angle * ellipse.sinh;
        if (y > 2.5) {
            break;
        }
        const double straight = half * ellipse.sinh;
        const double imaginary = straight * (1 + y * y * (1.0 / 6 + y * y / 100));
        const double real = half * (ellipse.cosh - 1) + straight * y / 2 * (1 + y * y / 9);
        order = std::min(order, kernels::gaussian_order(ellipse, nats, gap, real, imaginary));
    }
    return order;
}

}  // namespace

Interval log_density(const kernels::Stream& stream, const Box& box) {
    const auto [near, far] = sigmas_from_axis(stream, box);
    return {-far * far / 2, -near * near / 2};
}

std::optional<PerAxis> needed_orders(const kernels::Stream& stream, const Box& box,
                                     double log_error) {
    const double gap = sigmas_from_axis(stream, box).min;
    const double log_peak = -gap * gap / 2;
    if (log_peak <= log_error) {
        return std::nullopt;
    }
    const PerAxis half_sides = box.half_sides();
    const PerAxis half_angles = box.half_angles();
    PerAxis orders{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
        orders[axis] = side_order(half_sides[axis] / stream.sigma, half_angles[axis], gap,
                                  log_peak - log_error);
    }
    return orders;
}

}  // namespace mws
