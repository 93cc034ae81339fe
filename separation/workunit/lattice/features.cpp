#include "separation/workunit/lattice/features.hpp"

#include <algorithm>
#include <cmath>

namespace mws {
namespace {

/// A cone of sight lines, projected onto the plane perpendicular to a stream's axis.
class Approach {
public:
    Approach(const kernels::Stream& stream, const FeatureQuery& query)
        : radius_(query.cone.radius), reach_(query.reach) {
        const Vec3 sun = kernels::sun - stream.centre;
        const double x = dot(query.cone.middle, stream.across_x);
        const double y = dot(query.cone.middle, stream.across_y);
        const double sun_x = dot(sun, stream.across_x);
        const double sun_y = dot(sun, stream.across_y);
        a_ = x * x + y * y;
        b_ = x * sun_x + y * sun_y;
        c_ = sun_x * sun_x + sun_y * sun_y;
    }

    /// An upper bound on |d (distance from the axis) / dr| along the cone's lines.
    [[nodiscard]] double steepness() const { return std::min(1.0, std::sqrt(a_) + radius_); }

    /// The cone's least distance from the axis.
    [[nodiscard]] double gap() const {
        double r = reach_.max;
        if (const double closing = a_ - radius_ * radius_; closing > 0) {
            const double miss_squared = std::max(0.0, c_ - b_ * b_ / a_);
            r = std::clamp(-b_ / a_ + radius_ * std::sqrt(miss_squared / (a_ * closing)),
                           reach_.min, reach_.max);
        }
        return std::max(0.0, std::sqrt(std::max(0.0, (a_ * r + 2 * b_) * r + c_)) - radius_ * r);
    }

    /// The range of r in which the cone comes within `distance` of the axis. It must exceed gap().
    [[nodiscard]] Interval within(double distance) const {
        const double a = a_ - radius_ * radius_;
        if (!(a > 0)) {
            return reach_;
        }
        const double b = b_ - radius_ * distance;
        const double root = std::sqrt(std::max(0.0, b * b - a * (c_ - distance * distance)));
        return {std::clamp((-b - root) / a, reach_.min, reach_.max),
                std::clamp((root - b) / a, reach_.min, reach_.max)};
    }

private:
    double radius_;
    Interval reach_;
    /// The middle line's squared distance from the axis is a r^2 + 2 b r + c.
    double a_;
    double b_;
    double c_;
};

}  // namespace

std::optional<Feature> feature_of(const kernels::Background& background,
                                  const FeatureQuery& query) {
    switch (background.profile) {
        case kernels::Profile::hernquist:
        case kernels::Profile::general_hernquist:
            break;
        case kernels::Profile::broken_power_law:
            // No polynomial follows the jump, so the feature has no width.
            return Feature{.distances = query.reach};
    }
    const auto [middle, radius] = query.cone;
    const double from_plane = std::max(0.0, std::asin(std::min(1.0, std::abs(middle.z))) - radius);
    const double from_centre = std::max(0.0, std::acos(std::clamp(middle.x, -1.0, 1.0)) - radius);
    const double q = std::abs(background.q);
    const double from_cusp =
        std::max(from_plane, from_centre * std::min(q, 1.0)) / std::max(q, 1.0);
    // A singularity at a distance d is as hard to interpolate as a Gaussian with sigma = 0.56 d.
    constexpr double like_gaussian = 0.56;
    const double steepness = std::max(1.0, std::sqrt(kernels::steepest_power(background) / 4));
    const double width = like_gaussian * from_cusp / steepness;
    return Feature{
        .angle = background.has_disk ? std::min(width, like_gaussian * from_plane) : width,
        .depth = magnitudes_per_e_fold * width,
        .distances = query.reach,
        .core = query.reach};
}

std::optional<Feature> feature_of(const kernels::Stream& stream, const FeatureQuery& query) {
    const Approach approach(stream, query);
    const double gap = approach.gap() / stream.sigma;
    const Interval core = approach.within((gap + 1) * stream.sigma);
    const double r = std::max(core.min, std::min(core.max, query.far));
    const double depth = magnitudes_per_e_fold * stream.sigma / (approach.steepness() * r);
    // The luminosity function dilutes a stream that is shallower than its own width.
    const double log_peak =
        query.log_gain + std::log(0.25 * r * r * r * std::min(1.0, 1.5 * depth));
    const double headroom = log_peak - query.log_negligible;
    if (gap * gap / 2 > headroom) {
        return {};
    }
    const double sharpness = std::sqrt(1 + std::max(0.0, log_peak) / 4);
    // At g sigmas from its peak, a Gaussian's derivatives are bounded by about exp(-g^2 / 4).
    const double log_contrast = log_peak - gap * gap / 4;
    // Only the steep tail of a stream that lies outside the survey can be so bright.
    constexpr double brightest = 8;
    return Feature{.angle = log_peak > brightest ? 0 : stream.sigma / r,
                   .depth = depth,
                   .contrast = std::exp(std::min(0.0, log_contrast)),
                   .glare = std::exp(std::min(log_contrast / 2, log_contrast)),
                   .sharpness = sharpness,
                   .distances = approach.within(std::sqrt(2 * headroom + 3) * stream.sigma),
                   .core = core};
}

}  // namespace mws
