#include "separation/model/densities/kinds/gaussian.hpp"

namespace mws::survey {
namespace {

struct Tube {
    static auto log_shape(double sun, auto l, auto b, auto distance, auto theta, auto phi,
                          auto sigma) {
        const auto centre = place_at(sun, l, b, distance);
        return
            [one = sigmas_along(square_direction(theta, phi, dual::Constant{0}), sigma, centre),
             two = sigmas_along(square_direction(theta, phi, dual::Constant{90}), sigma, centre)](
                const Point& at) { return -0.5 * (square(one(at)) + square(two(at))); };
    }

    static GaussianScale feature_scale(double sun, double ln_density, auto... values) {
        return {sun, ln_density, log_shape(sun, dual::Constant{values}...)};
    }
};

}  // namespace

Kind tube_kind() {
    Kind kind = formula_kind<Tube, 6>("tube", with_place({angle("theta", {}), angle("phi", {}),
                                                          positive("sigma", "kpc", 2, {0.5, 25})}));
    kind.centreline = [](std::span<const double> values, const StreamFrame&) {
        return straight_centreline(
            values, polar_direction(dual::Constant{values[4]}, dual::Constant{values[5]}),
            {std::numeric_limits<double>::infinity(), values[6], values[6]});
    };
    return kind;
}

}  // namespace mws::survey
