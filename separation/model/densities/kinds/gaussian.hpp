// What a cloud and a tube share: a Gaussian along some axes, centred on an l, b and distance.
#pragma once

#include "separation/model/densities/formula.hpp"

namespace mws::survey {

inline Triple polar_direction(Symbol theta, Symbol phi) {
    const Symbol across = sin_degrees(theta);
    return {across * cos_degrees(phi), across * sin_degrees(phi), cos_degrees(theta)};
}

/// A unit vector perpendicular to polar_direction, turned about it by `roll` from increasing theta.
inline Triple square_direction(Symbol theta, Symbol phi, Symbol roll) {
    return cos_degrees(roll) * polar_direction(theta + 90, phi) +
           sin_degrees(roll) * Triple{-sin_degrees(phi), cos_degrees(phi), 0};
}

/// The centre, relative to the Sun.
inline Triple place_at(Symbol l, Symbol b, Symbol distance) {
    return distance * polar_direction(90 - b, l);
}

/// A Gaussian about `centre`. Each of its axes has the length 1 / sigma.
LogDensity gaussian_at(const Point& at, const Triple& centre, std::span<const Triple> axes);

inline std::vector<Quantity> with_place(std::vector<Quantity> shape) {
    shape.insert(shape.begin(), {angle("l", {}, 8),
                                 {"b", "deg", {}, {-90, 90}, {}, 0, 4},
                                 positive("distance", "kpc", {}, {0.1, 500}, 2)});
    shape[2].stride = 0.15;
    return shape;
}

/// `values` begin with ln_density, l, b and distance. sigmas[0] is along the axis, the rest across.
Centreline straight_centreline(std::span<const double> values, const Triple& axis,
                               const std::array<double, 3>& sigmas);

/// Limits the drifts of l, b and distance, of the sigmas, and of the angles that turn the axes.
void limit_gaussian_drifts(std::span<const double> values, std::span<double> drifts,
                           kernels::IndexRange sigmas, double length);

class GaussianScale {
public:
    /// The arguments after the first are those of gaussian_at.
    GaussianScale(double ln_density, const Triple& centre, std::span<const Triple> axes)
        : ln_density_(ln_density) {
        for (const Triple& axis : axes) {
            add_axis(plain(axis), plain(centre));
        }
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
        return [=](const Point& at) {
            return gaussian_at(at, place_at(l, b, distance), Shape::axes(rest...));
        };
    }
    static GaussianScale feature_scale(double /*sun*/, double ln_density, double l, double b,
                                       double distance, auto... rest) {
        return {ln_density, place_at(l, b, distance), Shape::axes(rest...)};
    }
};

/// The least sigma of a fit, in kpc, unless the file says otherwise. No cluster is smaller.
inline constexpr double thinnest_sigma = 1e-3;

}  // namespace mws::survey
