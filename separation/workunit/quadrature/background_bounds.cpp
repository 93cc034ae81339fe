// The background is analytic except at the halo's cusp (s = 0), the Galaxy's axis (R = 0), its
// plane (z = 0), the broken power law's jump (s = r0) and the pole that a negative r0 gives the
// other profiles (s = -r0). Orders follow from the distance to those.

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "separation/workunit/quadrature/density_bounds.hpp"

namespace mws {
namespace {

constexpr Vec3 x_axis{1, 0, 0};
constexpr Vec3 y_axis{0, 1, 0};
constexpr Vec3 z_axis{0, 0, 1};

/// The ellipse of analyticity reaches this fraction of the way to a singularity.
constexpr double approach = 0.75;

Interval flattened_radii(const kernels::Background& background, const Box& box) {
    return box.lengths(std::array{x_axis, y_axis, (1 / background.q) * z_axis});
}

Interval axial_radii(const Box& box) { return box.lengths(std::array{x_axis, y_axis}); }

/// Bounds ln(base^-power), for a base in the interval.
Interval log_power(Interval base, double power) {
    if (power == 0) {
        return {0, 0};
    }
    const double at_low = -power * std::log(base.min);
    const double at_high = -power * std::log(base.max);
    return {std::min(at_low, at_high), std::max(at_low, at_high)};
}

bool crosses_jump(const kernels::Background& background, Interval s) {
    switch (background.profile) {
        case kernels::Profile::hernquist:
        case kernels::Profile::general_hernquist:
            return false;
        case kernels::Profile::broken_power_law:
            // The margin is for the kernels' rounding of s.
            return s.min * (1 - 1e-12) <= background.r0 && background.r0 <= s.max * (1 + 1e-12);
    }
    __builtin_unreachable();
}

/// Bounds |s + r0|. The lower bound is 0 if the pole is within the kernels' rounding of s.
Interval core_radii(const kernels::Background& background, Interval s) {
    const double least = s.min * (1 - 1e-12) + background.r0;
    const double most = s.max * (1 + 1e-12) + background.r0;
    return {std::max({least, -most, 0.0}), std::max(most, -least)};
}

/// How far s stays from the cusp and the pole.
double clearance(const kernels::Background& background, Interval s) {
    switch (background.profile) {
        case kernels::Profile::hernquist:
        case kernels::Profile::general_hernquist:
            return background.r0 >= 0 ? s.min : std::min(s.min, core_radii(background, s).min);
        case kernels::Profile::broken_power_law:
            return s.min;
    }
    __builtin_unreachable();
}

Interval log_broken_power_law(const kernels::Background& background, Interval s) {
    const Interval base{s.min / kernels::sun_distance, s.max / kernels::sun_distance};
    const Interval inside = log_power(base, background.inner);
    const Interval outside = log_power(base, background.outer);
    if (crosses_jump(background, s)) {
        return {std::min(inside.min, outside.min), std::max(inside.max, outside.max)};
    }
    return s.min < background.r0 ? inside : outside;
}

Interval log_hernquist(const kernels::Background& background, Interval s) {
    if (background.halo_fraction == 0) {
        return {-unresolvable, -unresolvable};
    }
    const Interval cusp = log_power(s, background.inner);
    const Interval core =
        log_power(core_radii(background, s), 3 - background.inner + background.outer);
    const double fraction = std::log(background.halo_fraction);
    return {fraction + cusp.min + core.min, fraction + cusp.max + core.max};
}

Interval log_halo(const kernels::Background& background, Interval s) {
    switch (background.profile) {
        case kernels::Profile::hernquist:
        case kernels::Profile::general_hernquist:
            return log_hernquist(background, s);
        case kernels::Profile::broken_power_law:
            return log_broken_power_law(background, s);
    }
    __builtin_unreachable();
}

Interval log_disk(const kernels::Background& background, const Box& box, Interval axial) {
    const Interval height = box.lengths(std::array{z_axis});
    // At h = 1 the disk adds nothing to the value, but the derivative by h still has it.
    const double fraction = std::log(std::max(1 - background.halo_fraction, 1e-6));
    const auto at = [&](double radius, double z) {
        return fraction - kernels::disk_radial_decay * radius - kernels::disk_vertical_decay * z;
    };
    return {at(axial.max, height.max), at(axial.min, height.min)};
}

/// The number of nodes that an axis needs for an error of exp(-nats), if the density is analytic
/// within `reach` kpc in the complex plane. `nats` must include its growth over that reach.
double order_within(const Box& box, std::size_t axis, double reach, double nats) {
    const double half = box.half_sides()[axis];
    if (half == 0) {
        return 1;
    }
    // A complex angle y moves a point by at most r (exp |y| - 1).
    const double far = box.distances().max;
    const double along_side = axis == 0 ? reach : far * std::log1p(reach / far);
    return nats / (2 * std::asinh(along_side / half));
}

/// An upper bound on |ds / dr| along the box's lines of sight.
double radial_stretch(const kernels::Background& background, const Box& box) {
    const auto [low, high] = box.directions_along(z_axis);
    const double steepest = std::min(1.0, std::max(low * low, high * high));
    return std::sqrt(1 + steepest * std::max(0.0, 1 / (background.q * background.q) - 1));
}

/// Bounds on the halo or the disk in a box.
struct Part {
    /// The range of s for the halo, and of R for the disk.
    Interval radii;
    Interval log_density;
};

Part halo_in(const kernels::Background& background, const Box& box) {
    const Interval s = flattened_radii(background, box);
    return {s, log_halo(background, s)};
}

std::optional<Part> disk_in(const kernels::Background& background, const Box& box) {
    if (!background.has_disk) {
        return std::nullopt;
    }
    const Interval axial = axial_radii(box);
    return Part{axial, log_disk(background, box, axial)};
}

Interval log_sum(const kernels::Background& background, const Part& halo,
                 const std::optional<Part>& disk) {
    if (!disk) {
        return halo.log_density;
    }
    const auto [low, high] = halo.log_density;
    const bool weightless = background.halo_fraction > 1 - 1e-6;
    return {weightless ? low : std::max(low, disk->log_density.min),
            std::max(high, disk->log_density.max) + std::numbers::ln2};
}

void add_halo(PerAxis& orders, const kernels::Background& background, const Box& box,
              const Part& halo, double log_error) {
    const Interval s = halo.radii;
    const double nats = halo.log_density.max - log_error;
    if (nats <= 0) {
        return;
    }
    if (crosses_jump(background, s)) {
        orders.fill(unresolvable);
        return;
    }
    const double growth = -kernels::steepest_power(background) * std::log(1 - approach);
    const double reach = approach * clearance(background, s);
    const double angular_stretch = std::max(1.0, 1 / std::abs(background.q));
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const double stretch = axis == 0 ? radial_stretch(background, box) : angular_stretch;
        orders[axis] = order_within(box, axis, reach / stretch, nats + growth);
    }
}

void add_disk(PerAxis& orders, const Box& box, const Part& disk, double log_error) {
    const double nats = disk.log_density.max - log_error;
    if (nats <= 0) {
        return;
    }
    constexpr double decay = kernels::disk_radial_decay + kernels::disk_vertical_decay;
    // Beyond this the exponential's growth costs more than the wider ellipse gains.
    const double reach = std::min(approach * disk.radii.min, (nats + 2) / (2 * decay));
    // No line of sight crosses the plane, since the Sun lies in it.
    const Interval rise = box.directions_along(z_axis);
    const bool crosses_plane = rise.min < 0 && rise.max > 0;
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const double order = axis > 0 && crosses_plane
                                 ? unresolvable
                                 : order_within(box, axis, reach, nats + decay * reach);
        orders[axis] = std::max(orders[axis], order);
    }
}

}  // namespace

Interval log_density(const kernels::Background& background, const Box& box) {
    return log_sum(background, halo_in(background, box), disk_in(background, box));
}

std::optional<PerAxis> needed_orders(const kernels::Background& background, const Box& box,
                                     double log_error) {
    const Part halo = halo_in(background, box);
    const std::optional<Part> disk = disk_in(background, box);
    if (log_sum(background, halo, disk).max <= log_error) {
        return std::nullopt;
    }
    PerAxis orders{};
    add_halo(orders, background, box, halo, log_error);
    if (disk) {
        add_disk(orders, box, *disk, log_error);
    }
    return orders;
}

}  // namespace mws
