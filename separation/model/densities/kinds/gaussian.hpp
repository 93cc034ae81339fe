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

template <class... One, class... Other>
auto operator+(const Triple<One...>& a, const Triple<Other...>& b) {
    return Triple{a.x + b.x, a.y + b.y, a.z + b.z};
}

auto scaled(auto factor, const auto& a) { return Triple{factor * a.x, factor * a.y, factor * a.z}; }

/// The centre, relative to the Sun.
auto place_at(auto l, auto b, auto distance) {
    return scaled(distance, polar_direction(90 - b, l));
}

/// Along the direction u, the square of dot(point - centre, axis) is a y^2 + 2 b y + c, with
/// y = r - pivot. This is the function from u to a, b and c.
auto squares_along(const auto& axis, const auto& centre, double pivot) {
    return [=, offset = triple_dot(axis, centre)](const Point& u) {
        const auto slope = triple_dot(axis, u);
        const auto at_pivot = pivot * slope - offset;
        return Triple{square(slope), slope * at_pivot, square(at_pivot)};
    };
}

/// The stages of a Gaussian about `centre`. Each of its axes has the length 1 / sigma.
auto gaussian_stages(const auto& centre, const auto& axes) {
    const double pivot = std::sqrt(triple_dot(centre, centre).value);
    const auto squares = std::apply(
        [&](const auto&... axis) { return std::tuple{squares_along(axis, centre, pivot)...}; },
        axes);
    return Stages{[squares](const Point& u) {
                      const auto sum = std::apply(
                          [&](const auto&... along) { return (along(u) + ...); }, squares);
                      return std::tuple{-0.5 * sum.x, -sum.y, -0.5 * sum.z};
                  },
                  [pivot](auto r, auto /*ln_r*/, auto a, auto b, auto c) {
                      const auto y = r - pivot;
                      return (a * y + b) * y + c;
                  },
                  [pivot](double a, double b, double /*c*/) {
                      // Times r^3, the Gaussian about `middle` peaks where bend r (r - middle) = 3.
                      const double bend = 1e-8 - 2 * a;
                      const double middle = pivot + b / bend;
                      const double root = std::sqrt(middle * middle + 12 / bend);
                      const double r = (middle + root) / 2;
                      return std::pair{branch_free::log(r), 1 / std::sqrt(bend * r * root)};
                  }};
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

/// Limits the drifts of l, b and distance, of the sigmas, and of the angles that turn the axes.
void limit_gaussian_drifts(std::span<const double> values, std::span<double> drifts,
                           kernels::IndexRange sigmas, double length);

class GaussianScale {
public:
    /// The arguments after the first are those of gaussian_stages.
    GaussianScale(double ln_density, const auto& centre, const auto& axes)
        : ln_density_(ln_density) {
        const auto plain = [](const auto& a) { return Vec3{a.x.value, a.y.value, a.z.value}; };
        std::apply([&](const auto&... axis) { (add_axis(plain(axis), plain(centre)), ...); }, axes);
    }

    std::optional<FeatureScale> operator()(const SkyCone& sky_cone) const;

private:
    void add_axis(Vec3 axis, Vec3 centre);

    double ln_density_;
    /// At v from the Sun, the sum of squares is v . quadratic v + 2 linear . v + constant.
    std::array<Vec3, 3> quadratic_{};
    Vec3 linear_;
    double constant_ = 0;
};

/// The formula of a Gaussian whose axes are `Shape::axes` of the values after l, b and distance.
template <class Shape>
struct Gaussian {
    static auto log_shape(double /*sun*/, auto l, auto b, auto distance, auto... rest) {
        return gaussian_stages(place_at(l, b, distance), Shape::axes(rest...));
    }
    static GaussianScale feature_scale(double /*sun*/, double ln_density, double l, double b,
                                       double distance, auto... rest) {
        using dual::Constant;
        return {ln_density, place_at(Constant{l}, Constant{b}, Constant{distance}),
                Shape::axes(Constant{rest}...)};
    }
};

/// The least sigma of a fit, in kpc, unless the file says otherwise. No cluster is smaller.
inline constexpr double thinnest_sigma = 1e-3;

}  // namespace mws::survey
