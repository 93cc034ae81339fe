#include "separation/model/densities/as_seen.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/cpu_routines.hpp"
#include "separation/model/parameters/values.hpp"
#include "separation/model/selection/luminosity_function.hpp"

namespace mws::survey {

SeenDensity::SeenDensity(const Kind& kind, const Vector& values, const StreamFrame& stream_frame,
                         Sun sun, std::optional<double> shift)
    : own_(kind.density(values, stream_frame, sun)),
      stretch_(std::exp(shift.value_or(0))),
      shifted_(shift.has_value()),
      slots_(values.size() + (shift ? 1 : 0)),
      values_(values.begin() + static_cast<std::ptrdiff_t>(heights()), values.end()) {
    if (own_->is_called()) {
        return;
    }
    formulas_ = kind.formulas->of(*own_, values_.size(), sun, shifted_);
    if (shift) {
        values_.push_back(-magnitudes_per_e_fold * *shift);
    }
    uniforms_ = formulas_->uniforms(values_);
    if (const SkySplines* const splines = own_->splines()) {
        uniforms_.insert(uniforms_.end(), splines->heights.begin(), splines->heights.end());
    }
}

std::optional<FeatureScale> SeenDensity::feature_scale(const SkyCone& sky_cone) const {
    SkyCone shifted = sky_cone;
    shifted.reach = {stretch_ * sky_cone.reach.min, stretch_ * sky_cone.reach.max};
    std::optional<FeatureScale> scale = own_->feature_scale(shifted);
    if (scale) {
        scale->distances = {scale->distances.min / stretch_, scale->distances.max / stretch_};
    }
    return scale;
}

std::optional<Core> SeenDensity::core() const {
    const std::optional<Core> own = own_->core();
    return own ? std::optional(Core{(1 / stretch_) * own->place, own->radius / stretch_}) : own;
}

kernels::Binding SeenDensity::binding(std::size_t first) const {
    return {static_cast<std::uint32_t>(first),
            static_cast<std::uint32_t>(first + uniforms_.size() - heights()),
            static_cast<std::uint32_t>(own_->splines() != nullptr ? own_->splines()->knots : 0)};
}

std::size_t SeenDensity::totals() const {
    return formulas_ ? heights() + formulas_->slopes.totals : slots_;
}

Vector SeenDensity::by_slot(std::span<const double> totals) const {
    Vector made(totals.begin(), totals.end());
    if (!formulas_) {
        return made;
    }
    made.resize(heights());
    for (std::size_t at = 0; at < made.size(); ++at) {
        made[at] *= own_->splines()->rates[at];
    }
    Vector given = values_;
    given.insert(given.end(), totals.begin() + std::ssize(made), totals.end());
    std::ranges::copy(formulas_->chain(given), std::back_inserter(made));
    return made;
}

void SeenDensity::call(const LineValues* lines, std::span<const LineValues> r,
                       kernels::HostRows out, bool derivatives) const {
    const auto stretched = [&](double factor) {
        std::vector<LineValues> made(r.size());
        for (std::size_t row = 0; row < r.size(); ++row) {
            add_scaled(made[row], factor, r[row]);
        }
        return made;
    };
    own_->call(lines, stretched(stretch_), out, derivatives ? values_.size() : 0);
    if (!derivatives || !shifted_) {
        return;
    }
    constexpr double step = 1e-7;
    const kernels::HostRows by_magnitude{out.first + slots_, out.stride};
    own_->call(lines, stretched(stretch_ * std::exp(-step / magnitudes_per_e_fold)), by_magnitude,
               0);
    for (std::size_t row = 0; row < r.size(); ++row) {
        add_scaled(by_magnitude[row], -1, out[row]);
        by_magnitude[row] = kernels::on_all_lines(1 / step) * by_magnitude[row];
    }
}

void SeenDensity::at_points(const kernels::CpuPath& path, const kernels::TileLines& lines,
                            const Distances& points, LineValues* densities) const {
    using kernels::rows_at;
    const std::vector<LineValues> described = describe(lines, 0);
    if (!formulas_) {
        return call(described.data(), points.r, {densities}, false);
    }
    const std::vector<LineValues>& uniforms = uniform_rows_.get([&] {
        std::vector<LineValues> rows(uniforms_.size());
        std::ranges::transform(uniforms_, rows.begin(), kernels::on_all_lines);
        return rows;
    });
    const auto unused = std::make_unique_for_overwrite<LineValues[]>(
        formulas_->line_rows + formulas_->kept * points.r.size());
    apply(path, formulas_->density, points.r.size(),
          {rows_at(described.data()), rows_at(points.r.data()), rows_at(points.ln_r.data()),
           rows_at(points.r.data()), rows_at(points.r.data()), rows_at(densities),
           rows_at(unused.get() + formulas_->line_rows, formulas_->kept), rows_at(unused.get())},
          uniforms, binding(0));
}

double ratio_for(const Component& component, const std::string& tracer) {
    if (component.kind->contaminant) {
        return component.tracer == tracer ? 1 : 0;
    }
    const auto found = component.ratios.find(tracer);
    return found == component.ratios.end() ? 1 : found->second.value;
}

std::unique_ptr<SeenDensity> density_as_seen(const Survey& survey, const Component& component,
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
        return std::make_unique<SeenDensity>(*component.kind, values, frame, survey.sun(),
                                             std::nullopt);
    }
    return std::make_unique<SeenDensity>(
        *component.kind, values, component.stream_frame, survey.sun(),
        tracer.fitted_magnitude ? std::optional(distance_shift(tracer)) : std::nullopt);
}

}  // namespace mws::survey
