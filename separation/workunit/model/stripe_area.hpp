#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "separation/model/coordinates.hpp"
#include "separation/model/model.hpp"

namespace mws {

/// An area, in a form that tests a star without trigonometry.
class AreaTest {
public:
    AreaTest(const kernels::StripeFrame& frame, const Area& area)
        : middle_(stripe_direction(frame, (area.mu.min + area.mu.max) / 2, 0)),
          pole_(stripe_direction(frame, 0, 90)),
          least_cosine_(std::cos(radians(std::min(180.0, (area.mu.max - area.mu.min) / 2)))),
          height_{std::sin(radians(area.nu.min)), std::sin(radians(area.nu.max))},
          distance_{distance_at(area.magnitude.min), distance_at(area.magnitude.max)} {}

    [[nodiscard]] bool holds(Vec3 direction, double distance) const {
        // The edges belong to the area, however they round.
        constexpr double rounding = 1e-11;
        const double height = dot(direction, pole_);
        return distance >= distance_.min * (1 - rounding) &&
               distance <= distance_.max * (1 + rounding) && height >= height_.min - rounding &&
               height <= height_.max + rounding &&
               dot(direction, middle_) >=
                   least_cosine_ * std::sqrt(std::max(0.0, 1 - height * height)) - rounding;
    }

private:
    Vec3 middle_;
    Vec3 pole_;
    double least_cosine_;
    Interval height_;
    Interval distance_;
};

/// A model's first area less its cuts.
class StripeArea {
public:
    explicit StripeArea(const Model& model) {
        const kernels::StripeFrame frame = stripe_frame(model.wedge);
        for (const Area& area : model.areas) {
            areas_.emplace_back(frame, area);
        }
    }

    [[nodiscard]] const AreaTest& area() const { return areas_.front(); }
    [[nodiscard]] std::span<const AreaTest> cuts() const { return std::span(areas_).subspan(1); }

    [[nodiscard]] bool covers(Vec3 direction, double distance) const {
        const auto holds = [&](const AreaTest& test) { return test.holds(direction, distance); };
        return holds(area()) && std::ranges::none_of(cuts(), holds);
    }

    [[nodiscard]] bool covers(const Star& star) const {
        return covers(galactic_direction(star.l, star.b), star.r);
    }

private:
    std::vector<AreaTest> areas_;
};

}  // namespace mws
