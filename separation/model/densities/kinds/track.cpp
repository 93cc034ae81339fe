// A curved stream. It does not use formula.hpp, because its splines are evaluated once for each
// line of sight, not for each point.
#include "separation/model/densities/formula.hpp"
#include "separation/model/densities/spline.hpp"

namespace mws::survey {
namespace {

using kernels::on_each_line;

class Track final : public ComponentDensity {
public:
    Track(std::span<const double> values, const StreamFrame& stream_frame)
        : splines_(stream_frame.knots),
          ends_{stream_frame.knots.front(), stream_frame.knots.back()},
          depth_(values.back()) {
        const auto frame =
            frame_about(galactic_direction(stream_frame.pole.l, stream_frame.pole.b),
                        galactic_direction(stream_frame.origin.l, stream_frame.origin.b));
        frame_ = frame_about(frame.pole, stripe_direction(frame, ends_.middle(), 0));
        for (std::size_t spline = 0; spline < spline_count; ++spline) {
            for (const double value : values.subspan(spline * knots(), knots())) {
                heights_[spline].push_back(spline >= ln_distance ? std::log(value) : value);
                rates_.push_back(spline >= ln_distance ? 1 / value : 1);
            }
            bends_[spline] = splines_.bends(heights_[spline]);
        }
    }

    [[nodiscard]] std::optional<FeatureScale> feature_scale(const SkyCone& sky_cone) const override;

    void at_points(const Sightlines& points, LineValues* channel) const override {
        fill<false>(points, channel, nullptr);
    }
    void with_derivatives(const Sightlines& points, LineValues* channels,
                          LineValues* factors) const override {
        fill<true>(points, channels, factors);
    }
    [[nodiscard]] std::size_t channel_of(std::size_t value) const override {
        return value == spline_count * knots() ? 2 : value / knots() == ln_distance ? 1 : 0;
    }

    [[nodiscard]] Centreline::Section section(double along) const {
        const auto here = [&](Spline spline) {
            return splines_.at(along, heights_[spline], bends_[spline]);
        };
        const double distance = std::exp(here(ln_distance));
        const double sigma = radians(std::exp(here(ln_width))) * distance;
        const double degree = radians(distance) * std::cos(radians(here(across)));
        return {
            distance * stripe_direction(frame_, along - ends_.middle(), here(across)), sigma,
            std::exp(here(ln_density)) * 2 * std::numbers::pi * sigma * depth_ * distance * degree};
    }

private:
    enum Spline { ln_density, across, ln_distance, ln_width, spline_count };

    [[nodiscard]] std::size_t knots() const { return splines_.knots().size(); }

    template <bool derivatives>
    void fill(const Sightlines& points, LineValues* channels, LineValues* factors) const;

    Splines splines_;
    Interval ends_;
    double depth_;
    /// The stream's frame, with longitude 0 midway between the end knots.
    kernels::StripeFrame frame_;
    std::array<Vector, spline_count> heights_;
    std::array<Vector, spline_count> bends_;
    /// d height / d parameter: 1, or 1 / value for a spline of logarithms.
    Vector rates_;
};

template <bool derivatives>
void Track::fill(const Sightlines& points, LineValues* channels, LineValues* factors) const {
    LineValues phi1;
    LineValues phi2;
    kernels::vectorised(points.path, [&] {
        const auto toward = [&](Vec3 axis) {
            return on_each_line([&](auto line) { return dot(points.directions[line], axis); });
        };
        const LineValues x = toward(frame_.mu_0);
        const LineValues y = toward(frame_.mu_90);
        const LineValues z = toward(frame_.pole);
        phi1 = on_each_line([&](auto line) {
            return ends_.middle() + degrees(branch_free::atan2(y.at[line], x.at[line]));
        });
        phi2 = on_each_line([&](auto line) {
            const double level = std::sqrt(x.at[line] * x.at[line] + y.at[line] * y.at[line]);
            return degrees(branch_free::atan2(z.at[line], level));
        });
    });
    LineValues weights[limits::knots];
    splines_.weigh(points.path, phi1, weights);

    kernels::vectorised(points.path, [&] {
        LineValues here[spline_count] = {};
        // NOLINTNEXTLINE(modernize-loop-convert): it overlooks the index in the capture
        for (std::size_t spline = 0; spline < spline_count; ++spline) {
            for (std::size_t knot = 0; knot < knots(); ++knot) {
                here[spline] = on_each_line([&, height = heights_[spline][knot]](auto line) {
                    return here[spline].at[line] + height * weights[knot].at[line];
                });
            }
        }
        // d ln density / d spline. For ln_distance, the factor that varies with r is in channel 1.
        LineValues by[spline_count];
        LineValues sky;
        for (std::size_t line = 0; line < LineValues::size; ++line) {
            const double off = phi2.at[line] - here[across].at[line];
            const double past =
                phi1.at[line] - branch_free::clamp(phi1.at[line], ends_.min, ends_.max);
            const double narrowness = branch_free::exp(-2 * here[ln_width].at[line]);
            by[ln_density].at[line] = by[ln_distance].at[line] = 1;
            by[across].at[line] = off * narrowness;
            by[ln_width].at[line] = (off * off + past * past) * narrowness;
            sky.at[line] = here[ln_density].at[line] - by[ln_width].at[line] / 2;
        }
        for (std::size_t value = 0; derivatives && value < rates_.size(); ++value) {
            const LineValues& outer = by[value / knots()];
            const LineValues& inner = weights[value % knots()];
            factors[value] = on_each_line([&, rate = rates_[value]](auto line) {
                return outer.at[line] * inner.at[line] * rate;
            });
        }

        const std::size_t rows = points.r.size();
        const double thinness = 1 / (depth_ * depth_);
        for (std::size_t row = 0; row < rows; ++row) {
            const LineValues x = on_each_line(
                [&](auto line) { return points.ln_r[row].at[line] - here[ln_distance].at[line]; });
            const LineValues density = on_each_line([&](auto line) {
                return branch_free::exp(sky.at[line] -
                                        (thinness / 2 * x.at[line] + 3) * x.at[line]);
            });
            channels[row] = density;
            if constexpr (derivatives) {
                channels[rows + row] = on_each_line(
                    [&](auto line) { return density.at[line] * (thinness * x.at[line] + 3); });
                channels[2 * rows + row] = on_each_line([&, rate = thinness / depth_](auto line) {
                    return density.at[line] * x.at[line] * x.at[line] * rate;
                });
            }
        }
    });
}

/// Estimates the scale from the splines at a few longitudes within the cone.
std::optional<FeatureScale> Track::feature_scale(const SkyCone& sky_cone) const {
    const auto [from_middle, latitude] = stripe_angles(frame_, sky_cone.cone.middle, 0);
    const double radius = degrees(sky_cone.cone.radius);
    const double half =
        std::min(180.0, radius / std::max(0.01, std::cos(radians(std::abs(latitude) + radius))));
    const double longitude = ends_.middle() + from_middle;
    const Interval range{std::clamp(longitude - half, ends_.min, ends_.max),
                         std::clamp(longitude + half, ends_.min, ends_.max)};
    const double past = std::max(0.0, std::abs(from_middle) - half - ends_.width() / 2);
    const int steps = 1 + static_cast<int>(std::ceil(3 * knots() * range.width() / ends_.width()));

    std::optional<FeatureScale> feature_scale;
    std::array<double, spline_count> before{};
    for (int step = 0; step <= steps; ++step) {
        std::array<double, spline_count> here{};
        for (std::size_t spline = 0; spline < spline_count; ++spline) {
            here[spline] = splines_.at(range.min + range.width() * step / steps, heights_[spline],
                                       bends_[spline]);
        }
        const auto slope = [&](Spline spline) {
            return step == 0 ? 0 : (here[spline] - before[spline]) * steps / (range.width() + 1e-9);
        };
        const double width = std::exp(here[ln_width]);
        const double off = std::max(0.0, std::abs(latitude - here[across]) - radius);
        const double gap = std::sqrt(off * off + past * past) / width;
        const double log_peak = here[ln_density] + 3 * here[ln_distance];
        if (const double headroom = log_peak - gap * gap / 2 - sky_cone.log_negligible;
            headroom > 0) {
            // The luminosity function blurs a gradient in distance, so that counts for less.
            const double bend =
                (1 + slope(across) * slope(across)) / (width * width) +
                std::pow(slope(ln_distance) / std::hypot(depth_, sky_cone.blur), 2) +
                std::pow(slope(ln_density) / 3, 2) + std::pow(slope(ln_width), 2);
            // The splines are constant past an end knot, which leaves a kink there.
            const bool at_end =
                (step == 1 && range.min == ends_.min) || (step == steps && range.max == ends_.max);
            const double kink =
                !at_end || past > 0
                    ? 0
                    : std::abs(slope(ln_density)) + std::sqrt(bend - 1 / (width * width) + 1e-12);
            const double angle = std::clamp(0.25 / (kink + 1e-12), 0.4 / std::sqrt(bend),
                                            (kink > 0 ? 0.7 : 1) / std::sqrt(bend));
            const double reach = depth_ * std::sqrt(2 * headroom + 2);
            const FeatureScale own{
                radians(angle),
                depth_,
                {std::exp(here[ln_distance] - reach), std::exp(here[ln_distance] + reach)},
                log_peak,
                gap};
            const FeatureScale so_far = feature_scale.value_or(own);
            feature_scale = {std::min(so_far.angle, own.angle),
                             depth_,
                             {std::min(so_far.distances.min, own.distances.min),
                              std::max(so_far.distances.max, own.distances.max)},
                             std::max(so_far.log_peak, own.log_peak),
                             std::min(so_far.gap, gap)};
        }
        before = here;
    }
    return feature_scale;
}

Quantity spline_of(Quantity quantity, double roughness, double stride) {
    quantity.roughness = roughness;
    quantity.stride = stride;
    return quantity;
}

}  // namespace

Kind track_kind() {
    return {"track",
            {spline_of(ln_density_quantity(), 0.5, 1),
             spline_of({"across", "deg", 0, {-60, 60}, {}, 15}, 3, 2),
             spline_of(positive("distance", "kpc", {}, {0.1, 500}, 2), 0.1, 0.15),
             spline_of(positive("width", "deg", 3, {0.5, 15}), 0.2, 0.4),
             positive("depth", "", 0.15, {0.05, 0.6})},
            [](std::span<const double> values, const StreamFrame& stream_frame, double /*sun*/) {
                return std::make_unique<Track>(values, stream_frame);
            },
            [](std::span<const double> values, const StreamFrame& stream_frame) {
                return Centreline{std::bind_front(&Track::section, Track(values, stream_frame)),
                                  {stream_frame.knots.front(), stream_frame.knots.back()},
                                  stream_frame.knots};
            }};
}

}  // namespace mws::survey
