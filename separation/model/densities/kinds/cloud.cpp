#include "separation/model/densities/kinds/gaussian.hpp"

namespace mws::survey {
namespace {

struct Cloud {
    static std::array<Triple, 3> axes(Symbol sigma1, Symbol sigma2, Symbol sigma3, Symbol theta,
                                      Symbol phi, Symbol roll) {
        return {1 / sigma1 * polar_direction(theta, phi),
                1 / sigma2 * square_direction(theta, phi, roll),
                1 / sigma3 * square_direction(theta, phi, roll + 90)};
    }
};

Centreline along_longest_axis(std::span<const double> values, const StreamFrame& /*stream_frame*/) {
    std::array sigmas{values[4], values[5], values[6]};
    const std::array axes = Cloud::axes(1, 1, 1, values[7], values[8], values[9]);
    const std::size_t longest = std::ranges::max_element(sigmas) - sigmas.begin();
    std::swap(sigmas[0], sigmas[longest]);
    return straight_centreline(values, axes[longest], sigmas);
}

}  // namespace

Kind cloud_kind() {
    Quantity sigmas = positive("sigma", "kpc", 2, {thinnest_sigma, 50});
    sigmas.count = 3;
    Kind kind = formula_kind<Gaussian<Cloud>, 9>(
        "cloud", with_place({sigmas, angle("theta", 90), angle("phi", 0), angle("roll", 0)}));
    kind.centreline = along_longest_axis;
    kind.limit_drifts = [](std::span<const double> values, std::span<double> drifts) {
        limit_gaussian_drifts(values, drifts, {4, 7}, 3 * std::ranges::max(values.subspan(4, 3)));
    };
    return kind;
}

}  // namespace mws::survey
