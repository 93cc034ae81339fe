// Chooses, for a pack of stars and one side of their convolution, the fewest nodes that will do.
// Errors are in nats, e-folds below a bound on the sum; kernels/gauss_order.hpp has the reasoning.
#pragma once

#include <cstddef>
#include <numbers>

#include "kernels/gauss_order.hpp"
#include "kernels/simd/lines.hpp"

namespace mws::kernels::MWS_ISA {

using SpreadNodes = PlainNodes<SpreadNode>;

/// A tilted weight is singular at the Sun. This many of the thinnest ellipses stay clear of it.
inline constexpr std::size_t ellipses_short_of_the_sun = 5;

MWS_INLINE SpreadNodes all_nodes(const SpreadSide& side) {
    return {side.nodes.data(), side.nodes.size()};
}

MWS_INLINE SpreadNodes rule_of_order(const SpreadSide& side, double order) {
    if (!(order < SpreadSide::max_order && order + 1 < static_cast<double>(side.nodes.size()))) {
        return all_nodes(side);
    }
    const auto& rule = side.rules[order < 0 ? 1 : static_cast<int>(order) + 1];
    return {rule.data(), rule.size()};
}

/// The widest ellipse that avoids the Sun and the zeros of a quadratic in r. `low_root` and
/// `high_root` are its square roots at the interval's ends, and `rate` its leading coefficient.
MWS_INLINE Ellipse ellipse_within(const Pack& low_root, const Pack& high_root, const Pack& rate,
                                  double length) {
    constexpr double widest = 2.5;
    const double cosh = smallest_of((low_root + high_root) * rough_inverse_sqrt(rate)) / length;
    const double bounded = cosh > widest ? widest : (cosh > 1 ? cosh : 1);
    // A lower bound on acosh.
    return {__builtin_sqrt(12 * (bounded - 1) / (bounded + 5)), 0, bounded};
}

/// Whether s could equal `level` between two ends, given its values there and its total `travel`.
MWS_INLINE bool may_cross(double level, const Pack& low_s, const Pack& high_s, const Pack& travel) {
    const Pack smallest = (low_s + high_s - travel) * 0.5;
    return largest_of(min(max(low_s, high_s) - level, level - smallest)) > -1e-9;
}

struct BackgroundNodes {
    SpreadNodes nodes;
    bool disk_matters = true;
};

template <bool gradient>
[[gnu::noinline]] BackgroundNodes background_nodes(const SpreadSide& side,
                                                   const Background& background,
                                                   const BackgroundLines<gradient>& lines,
                                                   double nats) {
    const double low = side.nodes.front().ratio;
    const double high = side.nodes.back().ratio;
    const Pack low_axial = lines.axial_squared(low);
    const Pack high_axial = lines.axial_squared(high);
    const Pack low_squared = lines.flattened_squared(low, low_axial);
    const Pack high_squared = lines.flattened_squared(high, high_axial);
    const Pack rate = lines.flattened_rate();
    switch (background.profile) {
        case Profile::hernquist:
        case Profile::general_hernquist:
            if (background.r0 < 0) {
                return {all_nodes(side)};
            }
            break;
        case Profile::broken_power_law:
            if (may_cross(background.r0, sqrt(low_squared), sqrt(high_squared),
                          sqrt(rate) * (high - low))) {
                return {all_nodes(side)};
            }
            break;
    }
    const Pack low_s = rough_sqrt(low_squared);
    const Pack high_s = rough_sqrt(high_squared);
    const double power = steepest_power(background);
    const Ellipse around_cusp = ellipse_within(low_s, high_s, rate, high - low);
    // The ellipse may touch the cusp, and a steeper cusp delays the convergence.
    const double cusp_nats = power > 4 ? 3 * power - 8 : power;
    double order = (nats + cusp_nats) / (2 * around_cusp.tau);

    if (lines.has_disk()) {
        // The disk's error need only be small relative to the halo, unless the disk outweighs it.
        const Pack halo_bits = (binary_exponent(max(low_s, high_s) + background.r0) + 1.0) * -power;
        const double weight = (1 - background.halo_fraction) / background.halo_fraction;
        const Pack weight_bits =
            gradient ? max(0.0, binary_exponent(weight) + 1.0) : binary_exponent(weight) + 1.0;
        const Pack lead_bits = mul_add(lines.disk_slope(), low, weight_bits - halo_bits);
        if (nats + largest_of(lead_bits) * std::numbers::ln2 < -2) {
            return {rule_of_order(side, order), false};
        }
        const Pack low_radius = rough_sqrt(low_axial);
        const Pack high_radius = rough_sqrt(high_axial);
        const Pack travel = rough_sqrt(lines.axial_rate() + 1e-30) * (high - low);
        const Pack smallest_radius = max(0.0, (low_radius + high_radius - travel) * 0.5);
        const double lead =
            largest_of(mul_add(smallest_radius, -disk_radial_decay, lead_bits * std::numbers::ln2));
        // Bounds the fall of ln disk over half the side, and so also from its peak to its mean.
        const double fall = largest_of(mul_add(lines.disk_slope(), (low - high) * std::numbers::ln2,
                                               travel * disk_radial_decay)) /
                            2;
        const double disk_nats = nats + (lead < fall + 2 ? lead : fall + 2);
        const Ellipse around_axis =
            ellipse_within(low_radius, high_radius, lines.axial_rate(), high - low);
        const double growth = fall * (around_axis.cosh - 1);
        const double disk_order = (disk_nats + growth) / (2 * around_axis.tau);
        order = disk_order <= order ? order : disk_order;
    }
    return {rule_of_order(side, order)};
}

/// How far one side of the convolution stays from the peak of a stream, in its variable u.
template <bool gradient>
MWS_INLINE Pack gap_to_peak(const SpreadSide& side, const StreamLines<gradient>& lines) {
    const Pack low = mul_add(lines.slope(), side.nodes.front().ratio, lines.shift());
    const Pack high = mul_add(lines.slope(), side.nodes.back().ratio, lines.shift());
    return max(0.0, max(low, -high));
}

/// The side's own nodes from `low` to `high`, and one more at each end, for a stream so narrow that
/// it falls between two.
MWS_INLINE SpreadNodes window(const SpreadSide& side, double low, double high) {
    const SpreadNode* const nodes = side.nodes.data();
    // Two binary searches in step, for the last node below `low` and the first from `high` on.
    std::size_t first = 0;
    std::size_t last = 0;
    for (std::size_t left = side.nodes.size(); left > 1; left -= left / 2) {
        first += nodes[first + left / 2].ratio < low ? left / 2 : 0;
        last += nodes[last + left / 2 - 1].ratio < high ? left / 2 : 0;
    }
    return first <= last ? SpreadNodes{nodes + first, last + 1 - first} : all_nodes(side);
}

/// A short Gauss rule for a wide stream, or the model's own nodes near the peak of a narrow one.
/// A star whose `nats` are not positive needs none.
template <bool gradient>
[[gnu::noinline]] SpreadNodes stream_nodes(const SpreadSide& side,
                                           const StreamLines<gradient>& lines, const Pack& gap,
                                           const Pack& nats) {
    const native::Real most_nats = largest_by_lane(nats);
    if (native::largest_lane(most_nats) <= 0) {
        return {nullptr, 0};
    }
    const double sigmas_per_u = __builtin_sqrt(2 * std::numbers::ln2);
    const double half_ratio = (side.nodes.back().ratio - side.nodes.front().ratio) / 2;
    const native::Real half = largest_by_lane(lines.slope()) * (half_ratio * sigmas_per_u);
    const native::Real most_gap = largest_by_lane(if_less(0.0, nats, gap, 0.0)) * sigmas_per_u;
    native::Real order = native::broadcast(infinity);
    std::size_t tried = 0;
#pragma GCC unroll 9
    for (const Ellipse& ellipse : ellipses) {
        if (tried++ < ellipses_short_of_the_sun || !side.tilted) {
            order =
                native::min(order, gaussian_order(ellipse, most_nats, most_gap,
                                                  half * (ellipse.cosh - 1), half * ellipse.sinh));
        }
    }
    const SpreadNodes rule = rule_of_order(side, native::largest_lane(order));
    constexpr std::size_t not_worth_a_window = 18;
    if (rule.count <= not_worth_a_window) {
        return rule;
    }

    const Pack reach = sqrt(mul_add(gap, gap, max(0.0, nats) * std::numbers::log2e));
    const Pack per_u = 1.0 / lines.slope();
    const double low = smallest_of(if_less(0.0, nats, -(lines.shift() + reach) * per_u, infinity));
    const double high = largest_of(if_less(0.0, nats, (reach - lines.shift()) * per_u, -infinity));
    const SpreadNodes near_peak = window(side, low, high);
    return near_peak.count < rule.count ? near_peak : rule;
}

}  // namespace mws::kernels::MWS_ISA
