// The densities along a pack of lines of sight. Grid, fast rules and stars all sum through these.
#pragma once

#include <cstddef>
#include <numbers>

#include "kernels/density.hpp"
#include "kernels/patch.hpp"
#include "kernels/simd/elementary.hpp"
#include "kernels/stars.hpp"

namespace mws::kernels::MWS_ISA {

/// A node at position r lies at sun + r (x, y, z).
struct Lines {
    Pack x;
    Pack y;
    Pack z;

    [[nodiscard]] MWS_INLINE Pack along(const Vec3& axis) const {
        return mul_add(x, axis.x, mul_add(y, axis.y, z * axis.z));
    }
};

/// Nodes whose weights are the same for every line.
template <class Node>
struct PlainNodes {
    static constexpr bool tilted = false;
    const Node* nodes;
    std::size_t count;
};

/// Nodes whose weights gain the factor 2^(tilt * t_squared).
struct TiltedNodes {
    static constexpr bool tilted = true;
    const SpreadNode* nodes;
    std::size_t count;
    const Pack* tilt;
};

MWS_INLINE double position_of(const RadialNode& node) { return node.distance; }
MWS_INLINE double position_of(const SpreadNode& node) { return node.ratio; }

/// Each line's Moments.
struct LineMoments {
    Pack sums[Moments::size];
};

template <bool gradient>
MWS_INLINE void add_weighted(Moments& total, const LineMoments& lines, const Pack& weight) {
    for (std::size_t at = 0; at < (gradient ? Moments::size : 1); ++at) {
        total.sums[at] += sum_of(lines.sums[at] * weight);
    }
}

template <bool gradient>
class BackgroundLines {
public:
    MWS_INLINE BackgroundLines(const Background& background, const Lines& lines)
        : background_(background),
          x_(lines.x),
          y_squared_(lines.y * lines.y),
          z_squared_over_q_(min(1e200, lines.z * lines.z / (background.q * background.q))),
          disk_slope_(abs(lines.z) * (-disk_vertical_decay * std::numbers::log2e)),
          sign_inside_pole_(background.r0 < 0
                                ? __builtin_pow(-1.0, 3 - background.inner + background.outer)
                                : 1) {}

    /// Whether the disk contributes to any moment.
    [[nodiscard]] MWS_INLINE bool has_disk() const {
        return background_.has_disk && (gradient || background_.halo_fraction != 1);
    }

    template <class Nodes>
    MWS_INLINE void add(const Nodes& nodes, bool disk_matters = true) {
        const bool disk = disk_matters && has_disk();
        switch (background_.profile) {
            case Profile::hernquist:
                return disk ? add_as<true, true>(nodes) : add_as<true, false>(nodes);
            case Profile::general_hernquist:
            case Profile::broken_power_law:
                break;
        }
        disk ? add_as<false, true>(nodes) : add_as<false, false>(nodes);
    }

    [[nodiscard]] MWS_INLINE LineMoments moments() const {
        const double fraction = background_.halo_fraction;
        LineMoments moments;
        moments.sums[Moments::value] = mul_add(halo_, fraction, disk_ * (1 - fraction));
        if constexpr (gradient) {
            moments.sums[Moments::by_halo_fraction] = halo_ - disk_;
            moments.sums[Moments::by_q] = by_q_ * z_squared_over_q_ * (fraction / background_.q);
            moments.sums[Moments::by_r0] = by_r0_ * fraction;
            for (std::size_t unused = Moments::by_r0 + 1; unused < Moments::size; ++unused) {
                moments.sums[unused] = 0.0;
            }
        }
        return moments;
    }

    /// R^2 at position r, kept off 0 for quick_sqrt.
    [[nodiscard]] MWS_INLINE Pack axial_squared(double r) const {
        const Pack x = mul_add(x_, r, sun.x);
        return mul_add(x, x, mul_add(y_squared_, r * r, 1e-30));
    }

    /// s^2 at position r.
    [[nodiscard]] MWS_INLINE Pack flattened_squared(double r, const Pack& axial) const {
        return mul_add(z_squared_over_q_, r * r, axial);
    }

    /// (dR / dr)^2 and (ds / dr)^2, far from the centre.
    [[nodiscard]] MWS_INLINE Pack axial_rate() const { return mul_add(x_, x_, y_squared_); }
    [[nodiscard]] MWS_INLINE Pack flattened_rate() const {
        return axial_rate() + z_squared_over_q_;
    }

    /// The disk's vertical factor is 2^(disk_slope * r).
    [[nodiscard]] MWS_INLINE const Pack& disk_slope() const { return disk_slope_; }

private:
    /// The halo, and the exponents with which it falls with s and with s + r0.
    struct Halo {
        Pack density;
        Pack cusp_power;
        double core_power;
    };

    /// Chooses between the general formulas of halo_at. A switch in their place would change what
    /// the x87 path keeps in its wider registers, and so its last bits.
    [[nodiscard]] MWS_INLINE bool is_broken() const {
        switch (background_.profile) {
            case Profile::hernquist:
            case Profile::general_hernquist:
                break;
            case Profile::broken_power_law:
                return true;
        }
        return false;
    }

    template <bool hernquist>
    [[nodiscard]] MWS_INLINE Halo halo_at(const Pack& s_squared, const Pack& s,
                                          const Pack& weight) const {
        const Pack core = s + background_.r0;
        if constexpr (hernquist) {
            return {weight / ((s * core) * (core * core)), 1.0, 3};
        } else {
            Halo halo{0.0, background_.inner, 3 - background_.inner + background_.outer};
            Pack exponent;
            Pack factor = weight;
            if (is_broken()) {
                halo.cusp_power = if_less(s, background_.r0, background_.inner, background_.outer);
                halo.core_power = 0;
                exponent = halo.cusp_power * log2(s_squared * (1 / (sun.x * sun.x))) * -0.5;
            } else {
                exponent = mul_add(log2(s), -background_.inner, log2(abs(core)) * -halo.core_power);
                factor = weight * if_less(core, 0.0, sign_inside_pole_, 1.0);
            }
            halo.density = factor * exp2(exponent);
            return halo;
        }
    }

    template <bool hernquist, bool with_disk, class Nodes>
    [[gnu::noinline]] void add_as(const Nodes& nodes) {
        Pack halo_sum = 0.0;
        Pack disk_sum = 0.0;
        for (std::size_t at = 0; at < nodes.count; ++at) {
            const auto& node = nodes.nodes[at];
            const double r = position_of(node);
            Pack weight = node.weight;
            if constexpr (Nodes::tilted) {
                weight = weight * exp2_unguarded(*nodes.tilt * node.t_squared);
            }
            const Pack axial = axial_squared(r);
            const Pack s_squared = flattened_squared(r, axial);
            const Pack s = quick_sqrt(s_squared);
            const Halo halo = halo_at<hernquist>(s_squared, s, weight);
            halo_sum = halo_sum + halo.density;
            if constexpr (gradient) {
                const Pack core = s + background_.r0;
                const Pack shared = halo.density / (s_squared * core);
                const Pack steepness = mul_add(halo.cusp_power, core, s * halo.core_power);
                by_q_ = mul_add(shared * steepness, r * r, by_q_);
                by_r0_ = mul_add(shared * s_squared, -halo.core_power, by_r0_);
            }
            if constexpr (with_disk) {
                const Pack exponent = mul_add(
                    quick_sqrt(axial), -disk_radial_decay * std::numbers::log2e, disk_slope_ * r);
                disk_sum = mul_add(weight, exp2_unguarded(exponent), disk_sum);
            }
        }
        halo_ = halo_ + halo_sum;
        disk_ = disk_ + disk_sum;
    }

    const Background& background_;
    Pack x_;
    Pack y_squared_;
    Pack z_squared_over_q_;
    Pack disk_slope_;
    /// The sign of the power of a negative s + r0. It is NaN unless the exponent is whole.
    double sign_inside_pole_;
    Pack halo_ = 0.0;
    Pack disk_ = 0.0;
    Pack by_q_ = 0.0;
    Pack by_r0_ = 0.0;
};

/// Along a line a stream is 2^-(u^2 + miss), with u = slope * r + shift. In this form, unlike the
/// expanded quadratic, a narrow and distant stream loses no digits.
template <bool gradient>
class StreamLines {
public:
    MWS_INLINE StreamLines(const Stream& stream, const Lines& lines)
        : sun_x_(sun_along(stream, stream.across_x)),
          sun_y_(sun_along(stream, stream.across_y)),
          sun_z_(sun_along(stream, stream.axis)),
          // The tiny term gives a line that is exactly parallel to the axis a direction across it.
          x_(lines.along(stream.across_x) + 1e-100),
          y_(lines.along(stream.across_y)),
          z_(lines.along(stream.axis)) {
        const double scale = __builtin_sqrt(std::numbers::log2e / 2) / stream.sigma;
        const Pack across_squared = mul_add(x_, x_, y_ * y_);
        const Pack scale_over_across = over_sqrt(scale, across_squared);
        const Pack nearest = mul_add(y_, sun_x_, x_ * -sun_y_) * scale_over_across;
        slope_ = across_squared * scale_over_across;
        shift_ = mul_add(x_, sun_x_, y_ * sun_y_) * scale_over_across;
        miss_ = nearest * nearest;
    }

    [[nodiscard]] MWS_INLINE const Pack& slope() const { return slope_; }
    [[nodiscard]] MWS_INLINE const Pack& shift() const { return shift_; }
    [[nodiscard]] MWS_INLINE const Pack& miss() const { return miss_; }

    template <class Nodes>
    [[gnu::noinline]] void add(const Nodes& nodes) {
        Pack sum = 0.0;
        for (std::size_t at = 0; at < nodes.count; ++at) {
            const auto& node = nodes.nodes[at];
            const double r = position_of(node);
            const Pack u = mul_add(slope_, r, shift_);
            Pack exponent = -miss_;
            if constexpr (Nodes::tilted) {
                exponent = mul_add(*nodes.tilt, node.t_squared, exponent);
            }
            const Pack density = exp2_unguarded(mul_add(-u, u, exponent));
            sum = mul_add(density, node.weight, sum);
            if constexpr (gradient) {
                times_r_ = mul_add(density, node.weight * r, times_r_);
                times_r_squared_ = mul_add(density, node.weight * r * r, times_r_squared_);
            }
        }
        sum_ = sum_ + sum;
    }

    [[nodiscard]] MWS_INLINE LineMoments moments() const {
        LineMoments moments;
        moments.sums[Moments::value] = sum_;
        if constexpr (gradient) {
            // X, Y and Z are linear in r.
            const Pack x = mul_add(x_, times_r_, sum_ * sun_x_);
            const Pack y = mul_add(y_, times_r_, sum_ * sun_y_);
            const Pack x_r = mul_add(x_, times_r_squared_, times_r_ * sun_x_);
            const Pack y_r = mul_add(y_, times_r_squared_, times_r_ * sun_y_);
            moments.sums[Moments::x] = x;
            moments.sums[Moments::y] = y;
            moments.sums[Moments::xz] = mul_add(x_r, z_, x * sun_z_);
            moments.sums[Moments::yz] = mul_add(y_r, z_, y * sun_z_);
            moments.sums[Moments::distance_squared] =
                mul_add(x_r, x_, x * sun_x_) + mul_add(y_r, y_, y * sun_y_);
        }
        return moments;
    }

private:
    MWS_INLINE static double sun_along(const Stream& stream, const Vec3& axis) {
        const Vec3& centre = stream.centre;
        return (sun.x - centre.x) * axis.x - centre.y * axis.y - centre.z * axis.z;
    }

    double sun_x_;
    double sun_y_;
    double sun_z_;
    Pack x_;
    Pack y_;
    Pack z_;
    Pack slope_;
    Pack shift_;
    Pack miss_;
    Pack sum_ = 0.0;
    Pack times_r_ = 0.0;
    Pack times_r_squared_ = 0.0;
};

}  // namespace mws::kernels::MWS_ISA
