#include "separation/model/densities/kinds/gaussian.hpp"

namespace mws::survey {
namespace {

struct Tube {
    static std::array<Triple, 2> axes(Symbol theta, Symbol phi, Symbol sigma) {
        return {1 / sigma * square_direction(theta, phi, 0),
                1 / sigma * square_direction(theta, phi, 90)};
    }
};

}  // namespace

Kind tube_kind() {
    Kind kind = formula_kind<Gaussian<Tube>, 6>(
        "tube", with_place({angle("theta", {}), angle("phi", {}),
                            positive("sigma", "kpc", 2, {thinnest_sigma, 25})}));
    kind.centreline = [](std::span<const double> values, const StreamFrame&) {
        return straight_centreline(values, polar_direction(values[4], values[5]),
                                   {std::numeric_limits<double>::infinity(), values[6], values[6]});
    };
    kind.limit_drifts = [](std::span<const double> values, std::span<double> drifts) {
        // A survey sees a tube for about as far as the tube is from the Sun.
        limit_gaussian_drifts(values, drifts, {6, 7}, std::max(values[3], 20.0));
    };
    return kind;
}

}  // namespace mws::survey
