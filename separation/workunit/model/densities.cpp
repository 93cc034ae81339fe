#include "separation/workunit/model/densities.hpp"

#include <cmath>

#include "separation/model/coordinates.hpp"

namespace mws {
namespace {

using kernels::Moments;

constexpr double disk_generation_r0 = 12;

kernels::Background background_density(const Model& model) {
    const Background& background = model.background;
    const bool classic = model.generation == Generation::classic;
    const bool has_disk = !classic && !model.newbg;
    kernels::Profile profile = kernels::Profile::general_hernquist;
    if (model.newbg) {
        profile = kernels::Profile::broken_power_law;
    } else if (background.inner == 1 && background.outer == 1) {
        profile = kernels::Profile::hernquist;
    }
    return {.profile = profile,
            .has_disk = has_disk,
            .halo_fraction = has_disk ? background.weight : 1,
            .q = background.q,
            .r0 = classic ? background.r0 : disk_generation_r0,
            .inner = background.inner,
            .outer = background.outer};
}

/// The axis turns towards across_x with theta, and towards across_y with phi.
kernels::Stream stream_density(const Stream& stream, const kernels::StripeFrame& frame) {
    const double cos_theta = std::cos(stream.theta);
    const double sin_theta = std::sin(stream.theta);
    const double cos_phi = std::cos(stream.phi);
    const double sin_phi = std::sin(stream.phi);
    return {.centre = kernels::sun + stream.r * stripe_direction(frame, stream.mu, 0),
            .across_x = {cos_theta * cos_phi, cos_theta * sin_phi, -sin_theta},
            .across_y = {-sin_phi, cos_phi, 0},
            .axis = {sin_theta * cos_phi, sin_theta * sin_phi, cos_theta},
            .sigma = std::abs(stream.sigma)};
}

}  // namespace

kernels::Densities densities_of(const Model& model) {
    const kernels::StripeFrame frame = stripe_frame(model.wedge);
    kernels::Densities densities{background_density(model), {}};
    for (const Stream& stream : model.streams) {
        densities.streams.push_back(stream_density(stream, frame));
    }
    return densities;
}

std::vector<double> component_weights(const Model& model) {
    const bool classic = model.generation == Generation::classic;
    std::vector<double> weights{classic ? std::exp(model.background.weight) : 1};
    for (const Stream& stream : model.streams) {
        weights.push_back(std::exp(stream.epsilon));
    }
    return weights;
}

Background background_gradient(const Model& model, const Moments& moments) {
    const auto& sums = moments.sums;
    return {.weight = model.newbg ? 0 : sums[Moments::by_halo_fraction],
            .q = sums[Moments::by_q],
            .r0 = sums[Moments::by_r0]};
}

Stream stream_gradient(const Stream& stream, int wedge, const Moments& moments) {
    const kernels::StripeFrame frame = stripe_frame(wedge);
    const kernels::Stream density = stream_density(stream, frame);
    const auto& sums = moments.sums;
    const double variance = stream.sigma * stream.sigma;
    const Vec3 by_centre = (1 / variance) * (sums[Moments::x] * density.across_x +
                                             sums[Moments::y] * density.across_y);
    return {0,
            radians(stream.r) * dot(by_centre, stripe_direction(frame, stream.mu + 90, 0)),
            dot(by_centre, stripe_direction(frame, stream.mu, 0)),
            sums[Moments::xz] / variance,
            std::sin(stream.theta) * sums[Moments::yz] / variance,
            sums[Moments::distance_squared] / (variance * stream.sigma)};
}

}  // namespace mws
