#include <cmath>

#include "separation/model/densities/formula.hpp"

namespace mws::survey {
namespace {

struct FunctionAt {
    std::shared_ptr<const DensityFunction> function;
    double scale;
    Vector values;
    Sun sun;
};

class FunctionSightlines final : public Sightlines {
public:
    explicit FunctionSightlines(const FunctionAt& own) : own_(own) {}

    void aim(const kernels::TileLines& lines) override {
        lines_ = &lines;
        sums_.assign(1 + own_.values.size(), {});
    }

    void at_points(const Distances& points, LineValues* densities) override {
        places_.clear();
        for (const LineValues& r : points.r) {
            for (std::size_t line = 0; line < LineValues::size; ++line) {
                places_.push_back(r.at[line] * (*lines_)[line] + own_.sun.place());
            }
        }
        for_each_point(own_.values, points, [&](std::size_t row, std::size_t line, double density) {
            densities[row].at[line] = density;
        });
    }

    void add_points(const Distances& points, const LineValues* weights,
                    LineValues* densities) override {
        at_points(points, densities);
        for (std::size_t at = 0; at < places_.size(); ++at) {
            const auto [row, line] = std::pair{at / LineValues::size, at % LineValues::size};
            sums_[0].at[line] += weights[row].at[line] * densities[row].at[line];
        }
        for (std::size_t value = 0; value < own_.values.size(); ++value) {
            const double size = 1e-5 * (own_.values[value] == 0 ? 1 : std::abs(own_.values[value]));
            for (const double step : {size, -size}) {
                Vector moved = own_.values;
                moved[value] += step;
                for_each_point(
                    moved, points, [&](std::size_t row, std::size_t line, double density) {
                        sums_[1 + value].at[line] += weights[row].at[line] *
                                                     (density - densities[row].at[line]) /
                                                     (2 * step);
                    });
            }
        }
    }

    void add_derivatives(const LineValues& factor, LineValues* by_value) override {
        for (std::size_t value = 0; value < sums_.size(); ++value) {
            for (std::size_t line = 0; line < LineValues::size; ++line) {
                by_value[value].at[line] += factor.at[line] * sums_[value].at[line];
            }
        }
    }

private:
    /// Calls `take(row, line, density r^3)` for the places of the last call of at_points.
    void for_each_point(const Vector& values, const Distances& points, auto take) const {
        Vector found(places_.size());
        (*own_.function)(values, places_, found);
        for (std::size_t at = 0; at < found.size(); ++at) {
            const auto [row, line] = std::pair{at / LineValues::size, at % LineValues::size};
            const double r = points.r[row].at[line];
            take(row, line, own_.scale * found[at] * r * r * r);
        }
    }

    const FunctionAt& own_;
    const kernels::TileLines* lines_ = nullptr;
    std::vector<Vec3> places_;
    std::vector<LineValues> sums_;
};

class FunctionDensity final : public ComponentDensity {
public:
    FunctionDensity(FunctionAt own, double finest) : own_(std::move(own)), finest_(finest) {}

    [[nodiscard]] std::optional<FeatureScale> feature_scale(
        const SkyCone& sky_cone) const override {
        // Most functions are halos, which may have a cusp, or disks, which may have a kink.
        FeatureScale scale = scale_beside_centre(sky_cone, own_.sun, 0.7);
        scale.angle = std::min(scale.angle, finest_);
        scale.depth = std::min(scale.depth, finest_);
        scale.kink_on_plane = meets_plane(sky_cone.cone);
        return scale;
    }
    [[nodiscard]] std::unique_ptr<Sightlines> sightlines(const kernels::CpuPath& /*path*/,
                                                         double /*lent_blur*/) const override {
        return std::make_unique<FunctionSightlines>(own_);
    }

private:
    FunctionAt own_;
    double finest_;
};

}  // namespace

std::shared_ptr<const Kind> function_kind(std::string name, const std::vector<std::string>& names,
                                          DensityFunction function, double finest) {
    Kind kind{std::move(name), {ln_density_quantity()}};
    for (const std::string& value : names) {
        kind.quantities.push_back({.name = value, .stride = 0});
    }
    kind.density = [shared = std::make_shared<const DensityFunction>(std::move(function)), finest](
                       std::span<const double> values, const StreamFrame&, Sun sun) {
        return std::make_unique<FunctionDensity>(
            FunctionAt{shared, std::exp(values[0]), {values.begin() + 1, values.end()}, sun},
            finest);
    };
    kind.opaque = true;
    return std::make_shared<const Kind>(std::move(kind));
}

}  // namespace mws::survey
