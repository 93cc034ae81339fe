#include "separation/model/selection/selection_function.hpp"

#include <algorithm>
#include <cmath>

#include "common/branch_free.hpp"
#include "separation/model/selection/luminosity_function.hpp"

namespace mws::survey {

const std::array<FieldValue, field_value_count>& field_values() {
    constexpr auto logarithmic = Quantity::Scale::logarithmic;
    constexpr Interval widths{0.05, 10};
    static const std::array<FieldValue, field_value_count> table{{
        {{"calibration", "", 1, {0, 1e30}, logarithmic, 1000, 1}, &Field::calibration},
        {{"faint_limit", "mag", sdss_faint_limit, {-50, 50}, {}, 3, 0.3}, &Field::faint_limit},
        {{.name = "faint_width",
          .unit = "mag",
          .bounds = widths,
          .scale = logarithmic,
          .leeway = 3,
          .limit = widths},
         &Field::fitted_width},
    }};
    return table;
}

double calibration_of(const Field& field) {
    return field.calibration ? field.calibration->value : 1;
}

double faint_width_of(const Field& field) {
    return field.fitted_width ? field.fitted_width->value
                              : field.faint_width.value_or(1 / sdss_faint_steepness);
}

bool fades_by_sky(const Field& field) {
    return std::ranges::any_of(field.factors, &SelectionFactor::fades);
}

double listed_completeness(const Field& field, double magnitude) {
    const auto& points = field.completeness;
    const auto above =
        std::ranges::upper_bound(points, magnitude, {}, &CompletenessPoint::magnitude);
    if (above == points.begin() || above == points.end()) {
        return points.empty() ? 1 : (above == points.end() ? points.back() : points.front()).share;
    }
    const CompletenessPoint& below = above[-1];
    return std::lerp(below.share, above->share,
                     (magnitude - below.magnitude) / (above->magnitude - below.magnitude));
}

double fading(double magnitude, double limit, double width) {
    return 1 / (1 + branch_free::exp((magnitude - limit) / width));
}

double sdss_fading(double magnitude) {
    return fading(magnitude, sdss_faint_limit, 1 / sdss_faint_steepness);
}

Fading fading_at(const Field& field, double magnitude) {
    if (!field.faint_limit && (!field.tracer.turnoff || fades_by_sky(field))) {
        return {1, {1 / calibration_of(field)}};
    }
    const double limit = field.faint_limit ? field.faint_limit->value : sdss_faint_limit;
    const double width = faint_width_of(field);
    const double share = fading(magnitude, limit, width);
    const double by_limit = (1 - share) / width;
    return {share, {1 / calibration_of(field), by_limit, by_limit * (magnitude - limit) / width}};
}

ByFieldValue selection_slopes(const Field& field, Sun sun, Vec3 direction, double magnitude) {
    ByFieldValue slopes = fading_at(field, magnitude).slopes;
    const std::size_t end = 1;
    const double distance = apparent_distance(field.tracer, magnitude);
    const double step = 1e-5 * faint_width_of(field);
    for (const SelectionFactor& factor : field.factors) {
        for (int side = -1; factor.fades && field.fitted_width && side < 2; side += 2) {
            double share = 1;
            factor.multiply({{&direction, 1},
                             {&end, 1},
                             {&magnitude, 1},
                             {&distance, 1},
                             sun,
                             faint_width_of(field) + side * step},
                            {&share, 1});
            slopes[faint_width_value] += side * std::log(share) / (2 * step);
        }
    }
    return slopes;
}

void SelectionQuery::end_direction(Vec3 direction) {
    directions_.push_back(direction);
    ends_.push_back(magnitudes_.size());
}

Vector SelectionQuery::factors(const Field& field, Sun sun,
                               std::span<const double> faint_widths) const {
    const double own_width = faint_width_of(field);
    faint_widths = faint_widths.empty() ? std::span(&own_width, 1) : faint_widths;
    Vector shares(size() * faint_widths.size(), 1);
    if (field.factors.empty() || shares.empty()) {
        return shares;
    }
    Vector distances(size());
    std::ranges::transform(
        magnitudes_, distances.begin(),
        [zero = field.tracer.absolute_magnitude + 10](double magnitude) {
            return branch_free::exp((magnitude - zero) * (1 / magnitudes_per_e_fold));
        });
    const auto multiply = [&](bool fades, std::size_t layer) {
        for (const SelectionFactor& factor : field.factors) {
            if (factor.fades == fades) {
                factor.multiply(
                    {directions_, ends_, magnitudes_, distances, sun, faint_widths[layer]},
                    std::span(shares).subspan(layer * size(), size()));
            }
        }
    };
    multiply(false, 0);
    for (std::size_t layer = faint_widths.size(); layer-- > 0;) {
        if (layer > 0) {
            std::copy_n(shares.begin(), size(), &shares[layer * size()]);
        }
        multiply(true, layer);
    }
    return shares;
}

Vector SelectionQuery::completeness(const Field& field, Sun sun) const {
    Vector shares = factors(field, sun);
    for (std::size_t at = 0; at < size(); ++at) {
        shares[at] *=
            listed_completeness(field, magnitudes_[at]) * fading_at(field, magnitudes_[at]).share;
    }
    return shares;
}

}  // namespace mws::survey
