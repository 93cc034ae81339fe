#include "separation/model/densities/kinds/gaussian.hpp"

namespace mws::survey {
namespace {

struct Cloud {
    static auto log_shape(double sun, auto l, auto b, auto distance, auto sigma1, auto sigma2,
                          auto sigma3, auto theta, auto phi, auto roll) {
        const auto centre = place_at(sun, l, b, distance);
        return [one = sigmas_along(polar_direction(theta, phi), sigma1, centre),
                two = sigmas_along(square_direction(theta, phi, roll), sigma2, centre),
                three = sigmas_along(square_direction(theta, phi, roll + 90), sigma3, centre)](
                   const Point& at) {
            return -0.5 * (square(one(at)) + square(two(at)) + square(three(at)));
        };
    }

    static GaussianScale feature_scale(double sun, double ln_density, auto... values) {
        return {sun, ln_density, log_shape(sun, dual::Constant{values}...)};
    }
};

Centreline along_longest_axis(std::span<const double> values, const StreamFrame& /*stream_frame*/) {
    std::array sigmas{values[4], values[5], values[6]};
    const dual::Constant theta{values[7]};
    const dual::Constant phi{values[8]};
    const dual::Constant roll{values[9]};
    const std::array axes{polar_direction(theta, phi), square_direction(theta, phi, roll),
                          square_direction(theta, phi, roll + 90)};
    const std::size_t longest = std::ranges::max_element(sigmas) - sigmas.begin();
    std::swap(sigmas[0], sigmas[longest]);
    return straight_centreline(values, axes[longest], sigmas);
}

}  // namespace

Kind cloud_kind() {
    Quantity sigmas = positive("sigma", "kpc", 2, {0.5, 50});
    sigmas.count = 3;
    Kind kind = formula_kind<Cloud, 9>(
        "cloud", with_place({sigmas, angle("theta", 90), angle("phi", 0), angle("roll", 0)}));
    kind.centreline = along_longest_axis;
    return kind;
}

}  // namespace mws::survey
