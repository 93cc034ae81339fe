#include <cmath>

#include "separation/model/densities/formula.hpp"

namespace mws::survey {
namespace {

class FunctionDensity final : public ComponentDensity {
public:
    FunctionDensity(std::shared_ptr<const DensityFunction> function, double finest,
                    std::span<const double> values, double sun_distance)
        : function_(std::move(function)),
          finest_(finest),
          scale_(std::exp(values[0])),
          values_(values.begin() + 1, values.end()),
          sun_{-sun_distance, 0, 0} {}

    [[nodiscard]] std::optional<FeatureScale> feature_scale(
        const SkyCone& sky_cone) const override {
        return FeatureScale{finest_, finest_, sky_cone.reach};
    }

    void at_points(const Sightlines& points, LineValues* channel) const override {
        store(at(values_, places(points)), scale_, channel);
    }

    void with_derivatives(const Sightlines& points, LineValues* channels,
                          LineValues* /*factors*/) const override {
        const std::vector<Vec3> all = places(points);
        store(at(values_, all), scale_, channels);
        for (std::size_t value = 0; value < values_.size(); ++value) {
            const double step = 1e-5 * (values_[value] == 0 ? 1 : std::abs(values_[value]));
            Vector moved = values_;
            moved[value] += step;
            Vector rise = at(moved, all);
            moved[value] -= 2 * step;
            std::ranges::transform(rise, at(moved, all), rise.begin(), std::minus{});
            store(rise, scale_ / (2 * step), channels + (value + 1) * points.r.size());
        }
    }

private:
    [[nodiscard]] std::vector<Vec3> places(const Sightlines& points) const {
        std::vector<Vec3> all;
        for (const LineValues& r : points.r) {
            for (std::size_t line = 0; line < LineValues::size; ++line) {
                all.push_back(sun_ + r.at[line] * points.directions[line]);
            }
        }
        return all;
    }

    [[nodiscard]] Vector at(const Vector& values, std::span<const Vec3> all) const {
        Vector densities(all.size());
        (*function_)(values, all, densities);
        return densities;
    }

    static void store(const Vector& densities, double scale, LineValues* channel) {
        for (std::size_t at = 0; at < densities.size(); ++at) {
            channel[at / LineValues::size].at[at % LineValues::size] = scale * densities[at];
        }
    }

    std::shared_ptr<const DensityFunction> function_;
    double finest_;
    double scale_;
    Vector values_;
    Vec3 sun_;
};

}  // namespace

std::shared_ptr<const Kind> function_kind(std::string name, const std::vector<std::string>& names,
                                          DensityFunction function, double finest) {
    Kind kind{std::move(name), {ln_density_quantity()}};
    for (const std::string& value : names) {
        kind.quantities.push_back({.name = value, .stride = 0});
    }
    kind.density = [shared = std::make_shared<const DensityFunction>(std::move(function)), finest](
                       std::span<const double> values, const StreamFrame&, double sun_distance) {
        return std::make_unique<FunctionDensity>(shared, finest, values, sun_distance);
    };
    return std::make_shared<const Kind>(std::move(kind));
}

}  // namespace mws::survey
