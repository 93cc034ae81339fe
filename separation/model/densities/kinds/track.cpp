// A curved stream. Its formula takes the splines' values on each line, in place of fixed values.
#include "separation/model/densities/formula.hpp"
#include "separation/model/densities/spline.hpp"

namespace mws::survey {
namespace {

using dual::Constant;
using kernels::on_each_line;

/// The last is a spline only if the depth is given as a list.
enum Spline : std::uint8_t { ln_density, across, ln_distance, ln_width, ln_depth, spline_count };

/// `latitude` is phi2, and `past` how far phi1 lies beyond the end knots.
auto track_on_line(Constant latitude, Constant past, auto ln_peak, auto middle, auto ln_r,
                   auto ln_sigma, auto gain, auto falloff) {
    return std::tuple{
        ln_peak + gain - 0.5 * (square(latitude - middle) + square(past)) * exp(-2 * ln_sigma),
        ln_r, falloff};
}

/// The gain and the falloff of track_on_line. Two Gaussians convolve to one whose variance is the
/// sum of theirs, and which has the same area.
auto track_in_depth(auto ln_sigma, double lent_blur) {
    const auto variance = exp(2 * ln_sigma) - lent_blur * lent_blur;
    return std::pair{ln_sigma - 0.5 * log(variance), 0.5 / variance};
}

constexpr auto track_at_point = [](Constant /*r*/, Constant ln_r, auto on_sky, auto middle,
                                   auto falloff) {
    const auto offset = ln_r - middle;
    return on_sky - (falloff * offset + 3) * offset;
};

class Track final : public ComponentDensity {
public:
    Track(std::span<const double> values, const StreamFrame& stream_frame)
        : splines_(stream_frame.knots),
          ends_{stream_frame.knots.front(), stream_frame.knots.back()},
          deepens_(values.size() == spline_count * knots()) {
        const auto frame =
            frame_about(galactic_direction(stream_frame.pole.l, stream_frame.pole.b),
                        galactic_direction(stream_frame.origin.l, stream_frame.origin.b));
        frame_ = frame_about(frame.pole, stripe_direction(frame, ends_.middle(), 0));
        for (std::size_t spline = 0; spline < spline_count; ++spline) {
            for (std::size_t knot = 0; knot < knots(); ++knot) {
                const double value = values[std::min(spline * knots() + knot, values.size() - 1)];
                heights_[spline].push_back(spline >= ln_distance ? std::log(value) : value);
                rates_.push_back(spline >= ln_distance ? 1 / value : 1);
            }
            bends_[spline] = splines_.bends(heights_[spline]);
        }
        least_depth_ = values.back();
        // A spline may dip between its knots.
        constexpr std::size_t steps = 8;
        for (std::size_t step = 0; deepens_ && step < steps * (knots() - 1); ++step) {
            const double along =
                std::lerp(stream_frame.knots[step / steps], stream_frame.knots[step / steps + 1],
                          static_cast<double>(step % steps) / steps);
            least_depth_ = std::min(
                least_depth_, std::exp(splines_.at(along, heights_[ln_depth], bends_[ln_depth])));
        }
    }

    [[nodiscard]] std::optional<FeatureScale> feature_scale(const SkyCone& sky_cone) const override;

    [[nodiscard]] bool has_peak() const override { return true; }
    [[nodiscard]] std::optional<double> gaussian_depth() const override { return least_depth_; }
    [[nodiscard]] std::unique_ptr<Sightlines> sightlines(const kernels::CpuPath& path,
                                                         double lent_blur) const override;

    [[nodiscard]] Centreline::Section section(double along) const {
        const auto here = [&](Spline spline) {
            return splines_.at(along, heights_[spline], bends_[spline]);
        };
        const double distance = std::exp(here(ln_distance));
        const double sigma = radians(std::exp(here(ln_width))) * distance;
        const double degree = radians(distance) * std::cos(radians(here(across)));
        return {distance * stripe_direction(frame_, along - ends_.middle(), here(across)), sigma,
                std::exp(here(ln_density) + here(ln_depth)) * 2 * std::numbers::pi * sigma *
                    distance * degree};
    }

private:
    friend class TrackSightlines;

    [[nodiscard]] std::size_t knots() const { return splines_.knots().size(); }

    Splines splines_;
    Interval ends_;
    bool deepens_;
    double least_depth_ = 0;
    /// The stream's frame, with longitude 0 midway between the end knots.
    kernels::StripeFrame frame_;
    std::array<Vector, spline_count> heights_;
    std::array<Vector, spline_count> bends_;
    /// d height / d parameter: 1, or 1 / value for a spline of logarithms.
    Vector rates_;
};

/// With `seed` 1 each spline is a variable, and with 0 a plain number.
template <unsigned seed>
auto track_coefficients(Constant latitude, Constant past, const std::array<double, ln_depth>& here,
                        const std::array<double, 4>& in_depth) {
    const auto by_depth = [](double value, double slope) {
        return chain(value, slope, dual::variable<(seed << ln_depth)>(0));
    };
    return [&]<std::size_t... spline>(std::index_sequence<spline...>) {
        return track_on_line(latitude, past, dual::variable<(seed << spline)>(here[spline])...,
                             by_depth(in_depth[0], in_depth[1]),
                             by_depth(in_depth[2], in_depth[3]));
    }(std::make_index_sequence<ln_depth>{});
}
template <unsigned seed>
using TrackCoefficients = decltype(track_coefficients<seed>({}, {}, {}, {}));

class TrackSightlines final : public Sightlines {
public:
    TrackSightlines(const Track& track, const kernels::CpuPath& path, double lent_blur)
        : track_(track),
          path_(path),
          lent_blur_(lent_blur),
          weights_(track.knots()),
          points_(path, track_at_point, track_at_point) {
        here_[ln_depth] = kernels::on_all_lines(track.heights_[ln_depth][0]);
        take_depths();
    }

    void aim(const kernels::TileLines& lines) override {
        LineValues longitude;
        kernels::vectorised(path_, [&, frame = track_.frame_, ends = track_.ends_] {
            const auto toward = [&](Vec3 axis) {
                return on_each_line([&](auto line) { return dot(lines[line], axis); });
            };
            const LineValues x = toward(frame.mu_0);
            const LineValues y = toward(frame.mu_90);
            const LineValues z = toward(frame.pole);
            longitude = on_each_line([&](auto line) {
                return ends.middle() + degrees(branch_free::atan2(y.at[line], x.at[line]));
            });
            latitude_ =
                on_each_line([&](auto line) { return degrees(branch_free::asin(z.at[line])); });
            past_ = on_each_line([&](auto line) {
                return longitude.at[line] -
                       branch_free::clamp(longitude.at[line], ends.min, ends.max);
            });
        });
        track_.splines_.weigh(path_, longitude, weights_.data());
        kernels::vectorised(path_, [&] {
            for (std::size_t spline = 0; spline < splines(); ++spline) {
                LineValues sum{};
                for (std::size_t knot = 0; knot < weights_.size(); ++knot) {
                    add_scaled(sum, track_.heights_[spline][knot], weights_[knot]);
                }
                here_[spline] = sum;
            }
        });
        if (track_.deepens_) {
            take_depths();
        }
        kernels::vectorised(
            path_, [&] { points_.aim([&](std::size_t line) { return on_line<0>(line); }); });
    }

    void at_points(const Distances& points, LineValues* densities) override {
        points_.at_points(points, densities);
    }
    void add_points(const Distances& points, const LineValues* weights,
                    LineValues* densities) override {
        points_.add_points(points, weights, densities);
    }

    void add_derivatives(const LineValues& factor, LineValues* by_value) override {
        if (!points_.has_sums()) {
            return;
        }
        kernels::vectorised(path_, [&] {
            LineValues by[spline_count];
            for (std::size_t line = 0; line < LineValues::size; ++line) {
                const auto sum = factor.at[line] * points_.sum_on(line, on_line<1>(line));
                [&]<std::size_t... at>(std::index_sequence<at...>) {
                    ((by[at].at[line] = sum.template by<1U << at>()), ...);
                }(std::make_index_sequence<spline_count>{});
            }
            std::size_t value = 0;
            for (std::size_t spline = 0; spline < splines(); ++spline) {
                for (const LineValues& weight : weights_) {
                    add_scaled(by_value[value], track_.rates_[value], by[spline] * weight);
                    ++value;
                }
            }
            if (!track_.deepens_) {
                add_scaled(by_value[value], track_.rates_[value], by[ln_depth]);
            }
        });
    }

    [[nodiscard]] DepthPeak peak() const override { return {here_[ln_distance], depths_}; }

private:
    [[nodiscard]] std::size_t splines() const { return track_.deepens_ ? spline_count : ln_depth; }

    void take_depths() {
        kernels::vectorised(path_, [&, lent_blur = lent_blur_] {
            kernels::for_each_line([&](std::size_t line) {
                const auto [gain, falloff] =
                    track_in_depth(dual::variable<1>(here_[ln_depth].at[line]), lent_blur);
                depths_.at[line] = branch_free::exp(here_[ln_depth].at[line]);
                in_depth_[0].at[line] = gain.value;
                in_depth_[1].at[line] = gain.slopes[0];
                in_depth_[2].at[line] = falloff.value;
                in_depth_[3].at[line] = falloff.slopes[0];
            });
        });
    }

    template <unsigned seed>
    [[nodiscard]] TrackCoefficients<seed> on_line(std::size_t line) const {
        return track_coefficients<seed>(
            {latitude_.at[line]}, {past_.at[line]},
            {here_[0].at[line], here_[1].at[line], here_[2].at[line], here_[3].at[line]},
            {in_depth_[0].at[line], in_depth_[1].at[line], in_depth_[2].at[line],
             in_depth_[3].at[line]});
    }

    const Track& track_;
    const kernels::CpuPath& path_;
    double lent_blur_;
    /// By knot: spline = Σ weight × height.
    std::vector<LineValues> weights_;
    LineValues latitude_;
    LineValues past_;
    LineValues here_[spline_count];
    LineValues depths_;
    /// The two of track_in_depth, each with its derivative.
    LineValues in_depth_[4];
    PointStage<spline_count, decltype(track_at_point), decltype(track_at_point),
               TrackCoefficients<1>>
        points_;
};

std::unique_ptr<Sightlines> Track::sightlines(const kernels::CpuPath& path,
                                              double lent_blur) const {
    return std::make_unique<TrackSightlines>(*this, path, lent_blur);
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
        for (std::size_t spline = 0; spline < (deepens_ ? spline_count : ln_depth); ++spline) {
            here[spline] = splines_.at(range.min + range.width() * step / steps, heights_[spline],
                                       bends_[spline]);
        }
        const auto slope = [&](Spline spline) {
            return step == 0 ? 0 : (here[spline] - before[spline]) * steps / (range.width() + 1e-9);
        };
        const double width = std::exp(here[ln_width]);
        const double depth = deepens_ ? std::exp(here[ln_depth]) : least_depth_;
        // The track runs straight from the step before, and may cross the cone on its way.
        const auto [low, high] = std::minmax(here[across], (step == 0 ? here : before)[across]);
        const double off = std::max({0.0, low - latitude - radius, latitude - radius - high});
        const double gap = std::sqrt(off * off + past * past) / width;
        const double log_peak = here[ln_density] + 3 * here[ln_distance];
        if (const double headroom = log_peak - gap * gap / 2 - sky_cone.log_negligible;
            headroom > 0) {
            // The luminosity function blurs a gradient in distance, so that counts for less.
            const double bend = (1 + slope(across) * slope(across)) / (width * width) +
                                std::pow(slope(ln_distance) / std::hypot(depth, sky_cone.blur), 2) +
                                std::pow(slope(ln_density) / 3, 2) + std::pow(slope(ln_width), 2) +
                                std::pow(slope(ln_depth), 2);
            // The splines are constant past an end knot, which leaves a kink there.
            const bool at_end =
                (step == 1 && range.min == ends_.min) || (step == steps && range.max == ends_.max);
            const double kink =
                !at_end || past > 0
                    ? 0
                    : std::abs(slope(ln_density)) + std::sqrt(bend - 1 / (width * width) + 1e-12);
            const double angle = std::clamp(0.25 / (kink + 1e-12), 0.4 / std::sqrt(bend),
                                            (kink > 0 ? 0.7 : 1) / std::sqrt(bend));
            // The reach allows for the drift of the depth.
            const double widest = (1 + width_drift / 2) * depth;
            const double reach =
                std::sqrt((widest * widest - std::pow(sky_cone.lent_blur, 2)) * (2 * headroom + 2));
            const auto [near, far] =
                std::minmax(here[ln_distance], (step == 0 ? here : before)[ln_distance]);
            const FeatureScale own{radians(angle),
                                   depth,
                                   {std::exp(near - reach), std::exp(far + reach)},
                                   log_peak,
                                   gap};
            const FeatureScale so_far = feature_scale.value_or(own);
            feature_scale = {std::min(so_far.angle, own.angle),
                             std::min(so_far.depth, depth),
                             {std::min(so_far.distances.min, own.distances.min),
                              std::max(so_far.distances.max, own.distances.max)},
                             std::max(so_far.log_peak, own.log_peak),
                             std::min(so_far.gap, gap)};
        }
        before = here;
    }
    return feature_scale;
}

void limit_track_drifts(bool deepens, std::span<const double> values, std::span<double> drifts) {
    const std::size_t knots = values.size() / (deepens ? spline_count : ln_depth);
    const std::span widths = values.subspan(ln_width * knots, knots);
    const double shallowest = std::ranges::min(values.subspan(ln_depth * knots));
    for (std::size_t knot = 0; knot < knots; ++knot) {
        const double narrowest = std::min({widths[std::max<std::size_t>(knot, 1) - 1], widths[knot],
                                           widths[std::min(knot + 1, knots - 1)]});
        drifts[across * knots + knot] = thin_drift * narrowest;
        drifts[ln_distance * knots + knot] =
            thin_drift * shallowest * values[ln_distance * knots + knot];
    }
    for (std::size_t at = ln_width * knots; at < values.size(); ++at) {
        drifts[at] = width_drift * values[at];
    }
}

Quantity spline_of(Quantity quantity, double roughness, double stride) {
    quantity.roughness = roughness;
    quantity.stride = stride;
    return quantity;
}

Kind track_with(const Kind::Sizes& given) {
    const bool deepens = given.contains("depth") && given.at("depth") > 1;
    const Quantity depth = positive("depth", "", 0.15, {1e-3, 0.6});
    Kind kind{"track",
              {spline_of(ln_density_quantity(), 0.5, 1),
               spline_of({"across", "deg", 0, {-60, 60}, {}, 15}, 3, 2),
               spline_of(positive("distance", "kpc", {}, {0.1, 500}, 2), 0.1, 0.15),
               spline_of(positive("width", "deg", 3, {1e-3, 15}), 0.2, 0.4),
               deepens ? spline_of(depth, 0.2, 0.4) : depth},
              [](std::span<const double> values, const StreamFrame& stream_frame, Sun /*sun*/) {
                  return std::make_unique<Track>(values, stream_frame);
              },
              [](std::span<const double> values, const StreamFrame& stream_frame) {
                  return Centreline{std::bind_front(&Track::section, Track(values, stream_frame)),
                                    {stream_frame.knots.front(), stream_frame.knots.back()},
                                    stream_frame.knots};
              },
              std::bind_front(limit_track_drifts, deepens)};
    kind.variant = track_with;
    return kind;
}

}  // namespace

Kind track_kind() { return track_with({}); }

}  // namespace mws::survey
