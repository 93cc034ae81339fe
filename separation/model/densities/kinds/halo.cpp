#include "separation/model/densities/kinds/halo.hpp"

namespace mws::survey {
namespace {

/// The ellipsoid's values, in their order in a vector.
enum Axis : std::uint8_t { by_q, by_p, by_turn, by_tilt, by_q_outer, by_q_radius, axis_count };
using Ellipsoid = std::array<Symbol, axis_count>;

std::array<Triple, 3> unit_axes(const Ellipsoid& values) {
    const Symbol cos = cos_degrees(values[by_turn]);
    const Symbol sin = sin_degrees(values[by_turn]);
    const Symbol level = cos_degrees(values[by_tilt]);
    const Symbol rise = sin_degrees(values[by_tilt]);
    return {Triple{level * cos, level * sin, rise}, Triple{-sin, cos, 0},
            Triple{-rise * cos, -rise * sin, level}};
}

/// `stretched` is 1 + (r / q_radius)^2.
Symbol flattening(const Ellipsoid& values, Symbol stretched) {
    return values[by_q_outer] - (values[by_q_outer] - values[by_q]) * exp(1 - sqrt(stretched));
}

/// s^2, which is kept off 0.
Symbol squared_radius(const Ellipsoid& values, bool flattens, Sun sun, const Point& at) {
    const auto [first, second, pole] = unit_axes(values);
    const std::array axes{first, 1 / values[by_p] * second, 1 / values[by_q] * pole};
    const Triple origin{-sun.distance, 0, sun.height};
    const auto squares_of = [&](std::span<const Triple> own, const Triple& from, double floor) {
        return SquaresOnLine(own, from, at.direction).at(at.r, 1, floor);
    };
    if (!flattens) {
        return squares_of(axes, origin, 1e-30);
    }
    const Symbol radius = values[by_q_radius];
    const std::array round{Triple{1 / radius, 0, 0}, Triple{0, 1 / radius, 0},
                           Triple{0, 0, 1 / radius}};
    const Symbol q = flattening(values, squares_of(round, origin, 1));
    return squares_of(std::span(axes).first(2), origin, 1e-30) +
           square((at.r * dot(pole, at.direction) + dot(pole, origin)) / q);
}

class HaloDensity final : public ComponentDensity {
public:
    /// `axes` are those that the values end with.
    HaloDensity(std::span<const double> values, std::vector<Axis> axes, ProfileOf profile_of,
                Sun sun)
        : axes_(std::move(axes)), size_(values.size()), profile_of_(profile_of), sun_(sun) {
        const std::vector<Symbol> numbers(values.begin(), values.end());
        width_ = profile_with(numbers).width.plain();
        const Ellipsoid own = ellipsoid_with(numbers);
        // Mild flattening sharpens only a part of the sky, which does not count in full.
        const auto [least, most] = std::minmax({own[by_q].plain(), own[by_p].plain(),
                                                own[flattens() ? by_q_outer : by_q].plain(), 1.0});
        squeeze_ = std::min(std::sqrt(least / most), 1.3 * least / most);
    }

    [[nodiscard]] std::optional<FeatureScale> feature_scale(
        const SkyCone& sky_cone) const override {
        FeatureScale scale = scale_beside_centre(sky_cone, sun_, squeeze_);
        scale.angle = std::min(scale.angle, (sky_cone.integrated ? 4 : 1) * width_ * squeeze_);
        scale.depth = std::min(scale.depth, width_);
        return scale;
    }

    [[nodiscard]] LogDensity traced(kernels::Tape& tape, const Point& at) const override {
        std::vector<Symbol> values;
        while (values.size() < size_) {
            values.push_back(tape.value(values.size()));
        }
        const Symbol ln_s = 0.5 * log(squared_radius(ellipsoid_with(values), flattens(), sun_, at));
        return profile_with(values).log(ln_s) + values[0] + 3 * at.ln_r;
    }

    /// Those are the values that it was made with.
    [[nodiscard]] HaloShape shape(std::span<const double> values) const {
        const auto numbers = std::make_shared<std::vector<Symbol>>(values.begin(), values.end());
        const Ellipsoid own = ellipsoid_with(*numbers);
        const RadialProfile profile = profile_with(*numbers);
        const auto [first, second, pole] = unit_axes(own);
        const auto number = [](const std::optional<Symbol>& figure) {
            return figure ? figure->plain() : HaloShape{}.inner_slope;
        };
        return {{plain(first), plain(second), plain(pole)},
                own[by_p].plain(),
                [own, varies = flattens()](double r) {
                    return (varies ? flattening(own, 1 + square(r / own[by_q_radius])) : own[by_q])
                        .plain();
                },
                [numbers, profile](double s) {
                    return (profile.log(std::log(s)) + numbers->front()).plain();
                },
                number(profile.inner_slope),
                number(profile.outer_slope),
                number(profile.break_radius)};
    }

private:
    [[nodiscard]] bool flattens() const { return axes_.back() == by_q_radius; }
    /// The values must outlive it.
    [[nodiscard]] RadialProfile profile_with(std::span<const Symbol> values) const {
        return profile_of_(values.subspan(1, size_ - axes_.size() - 1));
    }
    [[nodiscard]] Ellipsoid ellipsoid_with(std::span<const Symbol> values) const {
        Ellipsoid made;
        for (std::size_t value = size_ - axes_.size(); const Axis axis : axes_) {
            made.at(axis) = values[value++];
        }
        return made;
    }

    std::vector<Axis> axes_;
    std::size_t size_;
    ProfileOf profile_of_;
    Sun sun_;
    double width_;
    double squeeze_;
};

}  // namespace

Kind halo_kind(std::string name, std::vector<Quantity> profile, ProfileOf profile_of,
               const Kind::Sizes& given, bool round) {
    Kind kind{std::move(name), std::move(profile)};
    kind.quantities.insert(kind.quantities.begin(), ln_density_quantity());
    std::vector<Axis> axes;
    const auto add = [&](Axis axis, Quantity quantity, bool held = false) {
        axes.push_back(axis);
        quantity.held = held;
        kind.quantities.push_back(std::move(quantity));
    };
    constexpr Interval ratios{0.1, 3};
    add(by_q, positive("q", "", 0.7, ratios));
    add(by_p, positive("p", "", 1, ratios), round);
    add(by_turn, angle("turn", 0), round);
    if (given.contains("tilt")) {
        add(by_tilt, angle("tilt", 0));
    }
    if (given.contains("q_outer") || given.contains("q_radius")) {
        add(by_q_outer, positive("q_outer", "", {}, ratios));
        add(by_q_radius, positive("q_radius", "kpc", {}, {1, 200}));
    }
    kind.options = {"tilt", "q_outer", "q_radius"};
    kind.density = [=](std::span<const double> values, const StreamFrame&, Sun sun) {
        return std::make_unique<HaloDensity>(values, axes, profile_of, sun);
    };
    kind.halo = [=](std::span<const double> values) {
        return HaloDensity(values, axes, profile_of, {}).shape(values);
    };
    return kind;
}

}  // namespace mws::survey
