// Parts of the sky, in a form that tests directions and cones.
#pragma once

#include <memory>
#include <optional>

#include "separation/model/survey/survey.hpp"

namespace mws::survey {

class SkyShape {
public:
    virtual ~SkyShape() = default;

    /// From 0 to 1. The direction is in Galactic axes.
    [[nodiscard]] virtual double share(Vec3 direction) const = 0;
    /// The share, if it is the same all over the cone. It may give nothing although it is.
    [[nodiscard]] virtual std::optional<double> over(const Cone& cone) const = 0;
    /// In steradians. Overlaps may count twice, and a pixel counts whole.
    [[nodiscard]] virtual double rough_area() const = 0;
};

std::unique_ptr<const SkyShape> sky_shape(const Shape& shape);

inline Vec3 in_axes(const kernels::StripeFrame& frame, Vec3 direction) {
    return {dot(direction, frame.mu_0), dot(direction, frame.mu_90), dot(direction, frame.pole)};
}

}  // namespace mws::survey
