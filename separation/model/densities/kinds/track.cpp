// A curved stream. Its formula takes the splines' values on each line, in place of fixed values.
#include "common/branch_free.hpp"
#include "separation/model/densities/formula.hpp"
#include "separation/model/densities/spline.hpp"

namespace mws::survey {
namespace {

using kernels::on_each_line;

/// The last is a spline only if the depth is given as a list.
enum Spline : std::uint8_t { ln_density, across, ln_distance, ln_width, ln_depth, spline_count };

/// What the formula has of each line: phi2, the square of how far phi1 lies beyond the end knots,
/// that of the lent blur, and then each knot's share.
enum TrackRow : std::uint8_t { latitude_row, past_row, blur_row, first_share_row };

class Track final : public ComponentDensity {
public:
    Track(std::span<const double> values, const StreamFrame& stream_frame)
        : splines_(stream_frame.knots),
          ends_{stream_frame.knots.front(), stream_frame.knots.back()},
          deepens_(values.size() == spline_count * knots()),
          blended_{knots()} {
        const auto frame =
            frame_about(galactic_direction(stream_frame.pole.l, stream_frame.pole.b),
                        galactic_direction(stream_frame.origin.l, stream_frame.origin.b));
        frame_ = frame_about(frame.pole, stripe_direction(frame, ends_.middle(), 0));
        for (std::size_t spline = 0; spline < spline_count; ++spline) {
            for (std::size_t knot = 0; knot < knots(); ++knot) {
                const double value = values[std::min(spline * knots() + knot, values.size() - 1)];
                heights_[spline].push_back(spline >= ln_distance ? std::log(value) : value);
                if (spline < spline_count - (deepens_ ? 0 : 1)) {
                    blended_.heights.push_back(heights_[spline].back());
                    blended_.rates.push_back(spline >= ln_distance ? 1 / value : 1);
                }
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

    [[nodiscard]] std::optional<double> gaussian_depth() const override { return least_depth_; }
    [[nodiscard]] LogDensity traced(kernels::Tape& tape, const Point& at) const override;
    [[nodiscard]] const SkySplines* splines() const override { return &blended_; }
    [[nodiscard]] std::vector<LineValues> describe(const kernels::TileLines& lines,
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
    [[nodiscard]] std::size_t knots() const { return splines_.knots().size(); }

    Splines splines_;
    Interval ends_;
    bool deepens_;
    SkySplines blended_;
    double least_depth_ = 0;
    /// The stream's frame, with longitude 0 midway between the end knots.
    kernels::StripeFrame frame_;
    std::array<Vector, spline_count> heights_;
    std::array<Vector, spline_count> bends_;
};

LogDensity Track::traced(kernels::Tape& tape, const Point& at) const {
    const auto row = [&](TrackRow number) { return tape.line(line_operand, number); };
    const auto here = [&](Spline spline) {
        return spline == ln_depth && !deepens_ ? log(tape.value(0))
                                               : tape.blend(spline, line_operand, first_share_row);
    };
    const Symbol on_sky =
        (square(row(latitude_row) - here(across)) + row(past_row)) * exp(-2 * here(ln_width));
    // Two Gaussians convolve to one whose variance is the sum of theirs, and which has the same
    // area.
    const Symbol depth = exp(here(ln_depth));
    const Symbol variance = square(depth) - row(blur_row);
    const Symbol height =
        here(ln_density) + here(ln_depth) + 3 * here(ln_distance) + -0.5 * (on_sky + log(variance));
    return {height + -0.5 / variance * square(at.ln_r - here(ln_distance)),
            {{here(ln_distance), depth}}};
}

std::vector<LineValues> Track::describe(const kernels::TileLines& lines, double lent_blur) const {
    const auto toward = [&](Vec3 axis) {
        return on_each_line([&](auto line) { return dot(lines[line], axis); });
    };
    const LineValues x = toward(frame_.mu_0);
    const LineValues y = toward(frame_.mu_90);
    const LineValues z = toward(frame_.pole);
    const LineValues longitude = on_each_line([&, middle = ends_.middle()](auto line) {
        return middle + degrees(branch_free::atan2(y.at[line], x.at[line]));
    });
    const LineValues past = on_each_line([&, ends = ends_](auto line) {
        return longitude.at[line] - branch_free::clamp(longitude.at[line], ends.min, ends.max);
    });
    std::vector<LineValues> rows;
    rows.reserve(first_share_row + knots());
    rows.push_back(on_each_line([&](auto line) { return degrees(branch_free::asin(z.at[line])); }));
    rows.push_back(past * past);
    rows.push_back(kernels::on_all_lines(lent_blur * lent_blur));
    splines_.add_shares(longitude, rows);
    return rows;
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
