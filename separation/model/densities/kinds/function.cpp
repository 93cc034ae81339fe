#include <cmath>
#include <stdexcept>

#include "separation/model/densities/formula.hpp"

namespace mws::survey {
namespace {

class FunctionDensity final : public ComponentDensity {
public:
    FunctionDensity(std::shared_ptr<const DensityFunction> function, std::span<const double> values,
                    Sun sun, double finest)
        : function_(std::move(function)),
          scale_(std::exp(values[0])),
          values_(values.begin() + 1, values.end()),
          sun_(sun),
          finest_(finest) {}

    [[nodiscard]] std::optional<FeatureScale> feature_scale(
        const SkyCone& sky_cone) const override {
        // Most functions are halos, which may have a cusp, or disks, which may have a kink.
        FeatureScale scale = scale_beside_centre(sky_cone, sun_, 0.7);
        scale.angle = std::min(scale.angle, finest_);
        scale.depth = std::min(scale.depth, finest_);
        scale.kink_on_plane = meets_plane(sky_cone.cone);
        return scale;
    }
    [[nodiscard]] LogDensity traced(kernels::Tape& /*tape*/, const Point& /*at*/) const override {
        throw std::logic_error("a function has no formula");
    }

    [[nodiscard]] bool is_called() const override { return true; }
    void call(const LineValues* lines, std::span<const LineValues> r, kernels::HostRows out,
              std::size_t derivatives) const override {
        std::vector<Vec3> places;
        for (const LineValues& row : r) {
            for (std::size_t line = 0; line < LineValues::size; ++line) {
                places.push_back(row.at[line] *
                                     Vec3{lines[0].at[line], lines[1].at[line], lines[2].at[line]} +
                                 sun_.place());
            }
        }
        const auto add = [&](std::size_t layer, double factor, const Vector& values) {
            Vector found(places.size());
            (*function_)(values, places, found);
            for (std::size_t at = 0; at < found.size(); ++at) {
                const auto [row, line] = std::pair{at / LineValues::size, at % LineValues::size};
                (&out[row])[layer].at[line] +=
                    factor * scale_ * found[at] * std::pow(r[row].at[line], 3);
            }
        };
        for (std::size_t row = 0; row < r.size(); ++row) {
            std::fill_n(&out[row], 1 + derivatives, LineValues{});
        }
        add(0, 1, values_);
        // The density is its own derivative by ln_density.
        for (std::size_t row = 0; derivatives > 0 && row < r.size(); ++row) {
            (&out[row])[1] = out[row];
        }
        for (std::size_t value = 0; value + 1 < derivatives; ++value) {
            const double size = 1e-5 * (values_[value] == 0 ? 1 : std::abs(values_[value]));
            for (const double step : {size, -size}) {
                Vector moved = values_;
                moved[value] += step;
                add(2 + value, 1 / (2 * step), moved);
            }
        }
    }

private:
    std::shared_ptr<const DensityFunction> function_;
    double scale_;
    Vector values_;
    Sun sun_;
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
        return std::make_unique<FunctionDensity>(shared, values, sun, finest);
    };
    kind.opaque = true;
    return std::make_shared<const Kind>(std::move(kind));
}

}  // namespace mws::survey
