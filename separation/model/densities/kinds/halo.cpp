// A halo takes its points in short passes: ln s, each bend, the density, and the ellipsoid's
// derivatives. So one piece of code serves every profile, with any number of bends.
#include "separation/model/densities/kinds/halo.hpp"

namespace mws::survey {
namespace {

using kernels::for_each_line;

/// The ellipsoid's values, in their order in a vector.
enum Axis : std::uint8_t { by_q, by_p, by_turn, by_tilt, by_q_outer, by_q_radius, axis_count };

/// A function from a Point to s^2. With `seed` 1 each value is a variable, and with 0 a number.
template <unsigned seed, bool flattens>
auto squared_radius(const std::array<double, axis_count>& values) {
    const auto value = [&]<Axis axis>() { return dual::variable<(seed << axis)>(values[axis]); };
    const auto q = value.template operator()<by_q>();
    const auto turn = value.template operator()<by_turn>();
    const auto tilt = value.template operator()<by_tilt>();
    const auto with_flattening = [by_p_squared = 1 / square(value.template operator()<by_p>()),
                                  cos = cos_degrees(turn), sin = sin_degrees(turn),
                                  level = cos_degrees(tilt),
                                  rise = sin_degrees(tilt)](const Point& at, auto by_q_squared) {
        const auto x = at.x * cos + at.y * sin;
        const auto y = at.y * cos - at.x * sin;
        return square(x * level + at.z * rise) + by_p_squared * square(y) +
               by_q_squared * square(at.z * level - x * rise) + 1e-40;
    };
    if constexpr (flattens) {
        const auto outer = value.template operator()<by_q_outer>();
        return [=, fall = outer - q,
                by_radius = 1 / square(value.template operator()<by_q_radius>())](const Point& at) {
            const auto squared = square(at.x) + square(at.y) + square(at.z);
            return with_flattening(
                at, 1 / square(outer - fall * exp(1 - sqrt(1 + squared * by_radius))));
        };
    } else {
        return [=, by_q_squared = 1 / square(q)](const Point& at) {
            return with_flattening(at, by_q_squared);
        };
    }
}

struct Halo {
    Sun sun;
    /// Its level has ln_density.
    RadialProfile profile;
    std::array<double, axis_count> axes;

    /// d ln(density) / d value = Σ factor × the term of that number. The terms are 1 and x, then
    /// for each bend B, B' and B' x, and then the derivatives by the axes.
    struct Link {
        std::size_t value;
        std::size_t term;
        double factor;
    };
    std::vector<Link> links;

    [[nodiscard]] std::size_t first_axis_term() const { return 2 + 3 * profile.bends.size(); }
};

template <bool flattens>
class HaloSightlines final : public Sightlines {
public:
    HaloSightlines(const Halo& halo, const kernels::CpuPath& path)
        : halo_(halo),
          path_(path),
          plain_(squared_radius<0, flattens>(halo.axes)),
          dual_(squared_radius<1, flattens>(halo.axes)),
          bends_(halo.profile.bends.size()),
          sums_(halo.first_axis_term() + axis_count) {}

    void aim(const kernels::TileLines& lines) override {
        lines_ = &lines;
        has_sums_ = false;
    }

    void at_points(const Distances& points, LineValues* densities) override {
        kernels::vectorised(path_, [&] {
            for (std::size_t first = 0; first < points.r.size(); first += rows) {
                take<false>(points, first, densities);
            }
        });
    }

    void add_points(const Distances& points, const LineValues* weights,
                    LineValues* densities) override {
        kernels::vectorised(path_, [&] {
            for (std::size_t term = 0; !has_sums_ && term < sums_.size(); ++term) {
                for_each_line([sum = &sums_[term]](auto line) { sum->at[line] = 0; });
            }
            for (std::size_t first = 0; first < points.r.size(); first += rows) {
                take<true>(points, first, densities);
                for (std::size_t row = first; row < std::min(points.r.size(), first + rows);
                     ++row) {
                    add_terms(row - first, points.r[row], weights[row] * densities[row]);
                }
            }
        });
        has_sums_ = true;
    }

    void add_derivatives(const LineValues& factor, LineValues* by_value) override {
        kernels::vectorised(path_, [&] {
            for (std::size_t at = 0; has_sums_ && at < halo_.links.size(); ++at) {
                const auto [value, term, own] = halo_.links[at];
                add_scaled(by_value[value], own, factor * sums_[term]);
            }
        });
    }

private:
    /// So many rows go through the passes together.
    static constexpr std::size_t rows = 4;
    using Rows = std::array<LineValues, rows>;

    [[nodiscard]] Point point(Sun sun, const LineValues& r, std::size_t line) const {
        return {{r.at[line] * lines_->x.at[line] - sun.distance},
                {r.at[line] * lines_->y.at[line]},
                {r.at[line] * lines_->z.at[line] + sun.height}};
    }

    template <bool derivatives>
    void take(const Distances& points, std::size_t first, LineValues* densities) {
        const std::size_t count = std::min(rows, points.r.size() - first);
        const auto for_each_point = [count](const auto& step) {
            for (std::size_t row = 0; row < count; ++row) {
                for_each_line([&](std::size_t line) { step(row, line); });
            }
        };
        const RadialProfile& profile = halo_.profile;
        LineValues* const logs = densities + first;
        for_each_point(
            [&, sun = halo_.sun, squared = plain_, r = &points.r[first]](auto row, auto line) {
                x_[row].at[line] = squared(point(sun, r[row], line)).value;
            });
        for_each_point([&, level = profile.level.value, slope = profile.slope.value,
                        ln_r = &points.ln_r[first]](auto row, auto line) {
            const auto [log, inverse] = branch_free::log_of<derivatives>(x_[row].at[line]);
            x_[row].at[line] = 0.5 * log;
            logs[row].at[line] = level + 0.5 * slope * log + 3 * ln_r[row].at[line];
            if constexpr (derivatives) {
                by_square_[row].at[line] = 0.5 * inverse;
            }
        });
        for (std::size_t at = 0; at < bends_.size(); ++at) {
            const double height = profile.bends[at].height.value;
            Rows& values = bends_[at][0];
            Rows& slopes = bends_[at][1];
            for_each_point([&, sharpness = profile.bends[at].sharpness.value,
                            middle = profile.bends[at].middle.value](auto row, auto line) {
                slopes[row].at[line] = branch_free::exp(sharpness * (x_[row].at[line] - middle));
            });
            if (profile.exponential) {
                for_each_point([&](auto row, auto line) {
                    logs[row].at[line] += height * (values[row].at[line] = slopes[row].at[line]);
                });
                continue;
            }
            for_each_point([&](auto row, auto line) {
                const auto [log, inverse] =
                    branch_free::log_of<derivatives>(1 + slopes[row].at[line]);
                logs[row].at[line] += height * log;
                if constexpr (derivatives) {
                    values[row].at[line] = log;
                    slopes[row].at[line] *= inverse;
                }
            });
        }
        for_each_point([&](auto row, auto line) {
            logs[row].at[line] = branch_free::exp(logs[row].at[line]);
        });
    }

    /// `stars` are the weights times the densities, on that row of the last `take`.
    void add_terms(std::size_t row, const LineValues& r, const LineValues& stars) {
        const LineValues& x = x_[row];
        LineValues* sums = sums_.data();
        LineValues by_x;
        for_each_line([&, slope = halo_.profile.slope.value](auto line) {
            sums[0].at[line] += stars.at[line];
            sums[1].at[line] += stars.at[line] * x.at[line];
            by_x.at[line] = slope * stars.at[line];
        });
        sums += 2;
        for (std::size_t at = 0; at < bends_.size(); ++at, sums += 3) {
            const RadialProfile::Bend& bend = halo_.profile.bends[at];
            for_each_line([&, own = &bends_[at],
                           steepness = bend.height.value * bend.sharpness.value](auto line) {
                const double rise = stars.at[line] * (*own)[1][row].at[line];
                sums[0].at[line] += stars.at[line] * (*own)[0][row].at[line];
                sums[1].at[line] += rise;
                sums[2].at[line] += rise * x.at[line];
                by_x.at[line] += steepness * rise;
            });
        }
        for_each_line([&, sun = halo_.sun, squared = dual_](auto line) {
            const auto found = squared(point(sun, r, line));
            const double factor = by_x.at[line] * by_square_[row].at[line];
            [&]<std::size_t... axis>(std::index_sequence<axis...>) {
                ((sums[axis].at[line] += factor * found.slopes[axis]), ...);
            }(std::make_index_sequence<flattens ? axis_count : by_q_outer>{});
        });
    }

    const Halo& halo_;
    const kernels::CpuPath& path_;
    decltype(squared_radius<0, flattens>({})) plain_;
    decltype(squared_radius<1, flattens>({})) dual_;
    const kernels::TileLines* lines_ = nullptr;
    Rows x_;
    /// dx / d s^2.
    Rows by_square_;
    /// Each bend's B and B'.
    std::vector<std::array<Rows, 2>> bends_;
    /// By term.
    std::vector<LineValues> sums_;
    bool has_sums_ = false;
};

class HaloDensity final : public ComponentDensity {
public:
    /// `axes` are those that the values end with.
    HaloDensity(std::span<const double> values, std::span<const Axis> axes, ProfileOf profile_of,
                Sun sun)
        : halo_{sun}, flattens_(axes.back() == by_q_radius) {
        std::vector<RadialProfile::Number> own;
        for (const double value : values.subspan(1, values.size() - axes.size() - 1)) {
            own.push_back({value});
        }
        halo_.profile = profile_of(own);
        halo_.profile.level.value += values[0];
        link(0, 0, 1);
        for (std::size_t at = 0; at < own.size(); ++at) {
            own[at].slopes = {1};
            link_profile(at + 1, profile_of(own));
            own[at].slopes = {0};
        }
        for (std::size_t value = own.size() + 1; const Axis axis : axes) {
            halo_.axes.at(axis) = values[value];
            link(value++, halo_.first_axis_term() + axis, 1);
        }
        // Mild flattening sharpens only a part of the sky, which does not count in full.
        const auto [least, most] = std::minmax(
            {halo_.axes[by_q], halo_.axes[by_p], halo_.axes[flattens_ ? by_q_outer : by_q], 1.0});
        squeeze_ = std::min(std::sqrt(least / most), 1.3 * least / most);
    }

    [[nodiscard]] std::optional<FeatureScale> feature_scale(
        const SkyCone& sky_cone) const override {
        const double width = halo_.profile.width;
        FeatureScale scale = scale_beside_centre(sky_cone, halo_.sun, squeeze_);
        scale.angle = std::min(scale.angle, (sky_cone.integrated ? 4 : 1) * width * squeeze_);
        scale.depth = std::min(scale.depth, width);
        return scale;
    }

    [[nodiscard]] std::unique_ptr<Sightlines> sightlines(const kernels::CpuPath& path,
                                                         double /*lent_blur*/) const override {
        if (flattens_) {
            return std::make_unique<HaloSightlines<true>>(halo_, path);
        }
        return std::make_unique<HaloSightlines<false>>(halo_, path);
    }

private:
    void link(std::size_t value, std::size_t term, double factor) {
        if (factor != 0) {
            halo_.links.push_back({value, term, factor});
        }
    }

    /// `by` has the derivatives by that value.
    void link_profile(std::size_t value, const RadialProfile& by) {
        link(value, 0, by.level.slopes[0]);
        link(value, 1, by.slope.slopes[0]);
        for (std::size_t term = 2; const auto& [height, sharpness, middle] : by.bends) {
            link(value, term++, height.slopes[0]);
            link(value, term++, -height.value * (sharpness * middle).slopes[0]);
            link(value, term++, height.value * sharpness.slopes[0]);
        }
    }

    Halo halo_;
    bool flattens_;
    double squeeze_ = 1;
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
    return kind;
}

}  // namespace mws::survey
