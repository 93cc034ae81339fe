#include "separation/model/densities/as_seen.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/vectorised.hpp"
#include "separation/model/parameters/values.hpp"
#include "separation/model/selection/luminosity_function.hpp"

namespace mws::survey {
namespace {

/// Asks for each point at e^shift times its distance.
class ShiftedSightlines final : public Sightlines {
public:
    ShiftedSightlines(std::unique_ptr<Sightlines> inner, double shift, std::size_t values,
                      const kernels::CpuPath& path)
        : inner_(std::move(inner)), shift_(shift), values_(values), path_(path) {}

    void aim(const kernels::TileLines& lines) override {
        inner_->aim(lines);
        by_magnitude_ = {};
    }

    void at_points(const Distances& points, LineValues* densities) override {
        inner_->at_points(shifted(points, shift_), densities);
    }

    void add_points(const Distances& points, const LineValues* weights,
                    LineValues* densities) override {
        // A difference spares every kind a derivative by the distance, which only this needs.
        constexpr double step = 1e-7;
        inner_->add_points(shifted(points, shift_), weights, densities);
        nearer_.resize(points.r.size());
        inner_->at_points(shifted(points, shift_ - step / magnitudes_per_e_fold), nearer_.data());
        kernels::vectorised(path_, [&] {
            for (std::size_t row = 0; row < nearer_.size(); ++row) {
                add_scaled(nearer_[row], -1, densities[row]);
                add_scaled(by_magnitude_, 1 / step, weights[row] * nearer_[row]);
            }
        });
    }

    void add_derivatives(const LineValues& factor, LineValues* by_value) override {
        inner_->add_derivatives(factor, by_value);
        add_scaled(by_value[values_], 1, factor * by_magnitude_);
    }

    [[nodiscard]] DepthPeak peak() const override {
        DepthPeak found = inner_->peak();
        add_scaled(found.ln_r, -shift_, kernels::on_all_lines(1));
        return found;
    }

private:
    Distances shifted(const Distances& points, double shift) {
        r_.resize(points.r.size());
        ln_r_.resize(points.r.size());
        kernels::vectorised(path_, [&, factor = std::exp(shift)] {
            for (std::size_t row = 0; row < r_.size(); ++row) {
                r_[row] = kernels::on_all_lines(factor) * points.r[row];
                ln_r_[row] = kernels::on_each_line(
                    [&](auto line) { return points.ln_r[row].at[line] + shift; });
            }
        });
        return {r_, ln_r_};
    }

    std::unique_ptr<Sightlines> inner_;
    double shift_;
    std::size_t values_;
    const kernels::CpuPath& path_;
    std::vector<LineValues> r_;
    std::vector<LineValues> ln_r_;
    std::vector<LineValues> nearer_;
    LineValues by_magnitude_{};
};

class ShiftedDensity final : public ComponentDensity {
public:
    ShiftedDensity(std::unique_ptr<ComponentDensity> inner, double shift, std::size_t values)
        : inner_(std::move(inner)), shift_(shift), factor_(std::exp(shift)), values_(values) {}

    [[nodiscard]] std::optional<FeatureScale> feature_scale(
        const SkyCone& sky_cone) const override {
        SkyCone shifted = sky_cone;
        shifted.reach = {factor_ * sky_cone.reach.min, factor_ * sky_cone.reach.max};
        std::optional<FeatureScale> scale = inner_->feature_scale(shifted);
        if (scale) {
            scale->distances = {scale->distances.min / factor_, scale->distances.max / factor_};
        }
        return scale;
    }
    [[nodiscard]] bool has_peak() const override { return inner_->has_peak(); }
    [[nodiscard]] std::optional<double> gaussian_depth() const override {
        return inner_->gaussian_depth();
    }
    [[nodiscard]] std::optional<Core> core() const override {
        const std::optional<Core> own = inner_->core();
        return own ? std::optional(Core{(1 / factor_) * own->place, own->radius / factor_}) : own;
    }
    [[nodiscard]] std::unique_ptr<Sightlines> sightlines(const kernels::CpuPath& path,
                                                         double lent_blur) const override {
        return std::make_unique<ShiftedSightlines>(inner_->sightlines(path, lent_blur), shift_,
                                                   values_, path);
    }

private:
    std::unique_ptr<ComponentDensity> inner_;
    double shift_;
    double factor_;
    std::size_t values_;
};

}  // namespace

double ratio_for(const Component& component, const std::string& tracer) {
    if (component.kind->contaminant) {
        return component.tracer == tracer ? 1 : 0;
    }
    const auto found = component.ratios.find(tracer);
    return found == component.ratios.end() ? 1 : found->second.value;
}

std::unique_ptr<ComponentDensity> density_as_seen(const Survey& survey, const Component& component,
                                                  std::size_t field) {
    const Tracer& tracer = survey.fields[field].tracer;
    const double ratio = ratio_for(component, tracer_name(survey, field));
    if (ratio == 0) {
        return nullptr;
    }
    Vector values = values_of(component);
    for (double& ln_density : std::span(values).first(density_count(component))) {
        ln_density += std::log(ratio);
    }
    if (component.kind->contaminant) {
        StreamFrame frame = component.stream_frame;
        for (double& knot : frame.knots) {
            knot = std::log(apparent_distance(tracer, knot));
        }
        return component.kind->density(values, frame, survey.sun());
    }
    auto density = component.kind->density(values, component.stream_frame, survey.sun());
    if (!tracer.fitted_magnitude) {
        return density;
    }
    return std::make_unique<ShiftedDensity>(std::move(density), distance_shift(tracer),
                                            values.size());
}

}  // namespace mws::survey
