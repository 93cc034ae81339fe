// What a cloud and a tube share: a Gaussian along some axes, centred on an l, b and distance.
#pragma once

#include "separation/model/densities/formula.hpp"

namespace mws::survey {

template <class X, class Y, class Z>
struct Triple {
    X x;
    Y y;
    Z z;
};
template <class X, class Y, class Z>
Triple(X, Y, Z) -> Triple<X, Y, Z>;

auto triple_dot(const auto& a, const auto& b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

auto polar_direction(auto theta, auto phi) {
    const auto across = sin_degrees(theta);
    return Triple{across * cos_degrees(phi), across * sin_degrees(phi), cos_degrees(theta)};
}

/// A unit vector perpendicular to polar_direction, turned about it by `roll` from increasing theta.
auto square_direction(auto theta, auto phi, auto roll) {
    const auto down = polar_direction(theta + 90, phi);
    const auto cos = cos_degrees(roll);
    const auto sin = sin_degrees(roll);
    return Triple{cos * down.x - sin * sin_degrees(phi), cos * down.y + sin * cos_degrees(phi),
                  cos * down.z};
}

auto place_at(double sun, auto l, auto b, auto distance) {
    const auto toward = polar_direction(90 - b, l);
    return Triple{distance * toward.x - sun, distance * toward.y, distance * toward.z};
}

/// A function from a Point to dot(point - centre, axis) / sigma.
auto sigmas_along(const auto& axis, auto sigma, const auto& centre) {
    const Triple scaled{axis.x / sigma, axis.y / sigma, axis.z / sigma};
    return [scaled, offset = triple_dot(scaled, centre)](const Point& at) {
        return triple_dot(scaled, at) - offset;
    };
}

inline std::vector<Quantity> with_place(std::vector<Quantity> shape) {
    shape.insert(shape.begin(), {angle("l", {}, 8),
                                 {"b", "deg", {}, {-90, 90}, {}, 0, 4},
                                 positive("distance", "kpc", {}, {0.1, 500}, 2)});
    shape[2].stride = 0.15;
    return shape;
}

/// `values` begin with ln_density, l, b and distance. sigmas[0] is along the axis, the rest across.
Centreline straight_centreline(std::span<const double> values,
                               const Triple<dual::Constant, dual::Constant, dual::Constant>& axis,
                               const std::array<double, 3>& sigmas);

class GaussianScale {
public:
    /// `log_shape` must be -1/2 times a sum of squares of linear functions.
    GaussianScale(double sun, double ln_density,
                  const std::function<dual::Constant(const Point&)>& log_shape);

    std::optional<FeatureScale> operator()(const SkyCone& sky_cone) const;

private:
    double ln_density_;
    /// At v from the Sun, the sum of squares is v . quadratic v + 2 linear . v + constant.
    std::array<Vec3, 3> quadratic_;
    Vec3 linear_;
    double constant_;
};

}  // namespace mws::survey
