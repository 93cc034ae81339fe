#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "separation/model/coordinates.hpp"
#include "separation/model/model.hpp"

namespace mws {

/// A model's first area less its cuts.
class Footprint {
public:
    explicit Footprint(const Model& model)
        : frame_(stripe_frame(model.wedge)), areas_(model.areas) {}

    [[nodiscard]] bool covers(StripeAngles angles, double magnitude) const {
        const auto holds = [&](const Area& area) {
            const double past_min = angles.mu - area.mu.min;
            const double mu = area.mu.min + past_min - 360 * std::floor(past_min / 360);
            return within(mu, area.mu) && within(angles.nu, area.nu) &&
                   within(magnitude, area.magnitude);
        };
        return holds(areas_.front()) && std::none_of(areas_.begin() + 1, areas_.end(), holds);
    }

    [[nodiscard]] bool covers(const Star& star) const {
        return covers(stripe_angles(frame_, galactic_direction(star.l, star.b)),
                      magnitude_at(star.r));
    }

private:
    static bool within(double value, const Range& range) {
        return value >= range.min && value <= range.max;
    }

    kernels::StripeFrame frame_;
    std::vector<Area> areas_;
};

}  // namespace mws
