#include "separation/likelihood/detection.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "common/branch_free.hpp"

namespace mws::survey {
namespace {

/// A panel's width in magnitudes. At 12 kpc the turnoff's luminosity function widens on this scale.
constexpr double fine_panel = 0.3;
/// The same in widths of the fall at the faint limit.
constexpr double widths_in_a_panel = 3;
constexpr double most_panels = 400;

Panels nodes_for(const Field& field, Interval magnitudes) {
    const double width = std::min(fine_panel, widths_in_a_panel * field.faint_width.value_or(1));
    return {magnitudes,
            static_cast<std::size_t>(std::min(most_panels, std::ceil(magnitudes.width() / width))),
            Depths::order};
}

std::optional<double> limit_in(const Field& field) {
    return field.faint_limit ? std::optional(field.faint_limit->value) : std::nullopt;
}

}  // namespace

MagnitudeSelection::MagnitudeSelection(const Field& field, Interval magnitudes,
                                       const LuminosityFunction& luminosity_function,
                                       const Depths& depths)
    : field_{.tracer = field.tracer,
             .magnitudes = field.magnitudes,
             .completeness = field.completeness,
             .faint_limit = field.faint_limit,
             .faint_width = field.faint_width},
      magnitudes_(magnitudes),
      luminosity_function_(luminosity_function),
      depths_(depths),
      nodes_(nodes_for(field, magnitudes)) {
    for (std::size_t node = 0; node < nodes_.size(); ++node) {
        const double magnitude = nodes_.node(node);
        efficiencies_.push_back(luminosity_function.efficiency(magnitude));
        depth_ += nodes_.width() / Depths::order * efficiencies_.back() *
                  listed_completeness(field, magnitude) * fading_at(field, magnitude).share;
    }
}

bool MagnitudeSelection::serves(const Field& field) const {
    const auto numbers = [](const CompletenessPoint& point) {
        return std::pair{point.magnitude, point.share};
    };
    return field.tracer == field_.tracer && field.magnitudes == field_.magnitudes &&
           field.faint_width == field_.faint_width && limit_in(field) == limit_in(field_) &&
           std::ranges::equal(field.completeness, field_.completeness, {}, numbers, numbers);
}

std::shared_ptr<const Selection> MagnitudeSelection::at(const Field& field) const {
    const auto make = [&] {
        const SelectionResponse& response = response_.get([&] {
            return SelectionResponse(field_, magnitudes_, nodes_, luminosity_function_, depths_);
        });
        Vector factors(nodes_.size());
        Vector slopes(nodes_.size());
        for (std::size_t node = 0; node < nodes_.size(); ++node) {
            const auto [share, slope] = fading_at(field, nodes_.node(node));
            factors[node] = efficiencies_[node] * share;
            slopes[node] = factors[node] * slope;
        }
        return std::make_shared<const Selection>(
            Selection{response.weights(factors),
                      field.faint_limit ? std::optional(response.weights(slopes)) : std::nullopt});
    };
    return limit_in(field) == limit_in(field_) ? usual_.get(make) : make();
}

std::shared_ptr<const Selection> MagnitudeSelection::perfect() const {
    const SelectionResponse response({}, magnitudes_, nodes_, luminosity_function_, depths_);
    return std::make_shared<const Selection>(
        Selection{response.weights(Vector(nodes_.size(), 1 / magnitudes_per_e_fold))});
}

Detection::Detection(std::shared_ptr<const MagnitudeSelection> selection)
    : selection_(std::move(selection)), star_weights_(selection_->nodes().size()) {}

void Detection::add_star(const Field& field, double magnitude) {
    std::array<double, Depths::order> polynomials{};
    const std::size_t first = selection_->nodes().interpolate(magnitude, polynomials);
    for (std::size_t at = 0; at < polynomials.size(); ++at) {
        star_weights_[first + at] += polynomials[at];
    }
    ++star_count_;
    listed_log_sum_ +=
        field.completeness.empty() ? 0 : std::log(listed_completeness(field, magnitude));
}

Detection::StarTerm Detection::star_term(const Field& field) const {
    StarTerm term{listed_log_sum_ + star_count_ * std::log(calibration_of(field))};
    for (std::size_t node = 0; node < star_weights_.size(); ++node) {
        const auto [share, slope] = fading_at(field, selection_->nodes().node(node));
        term.log_sum +=
            star_weights_[node] * branch_free::log(selection_->efficiency(node) * share);
        term.by_limit += star_weights_[node] * slope;
    }
    return term;
}

double calibration_of(const Field& field) {
    return field.calibration ? field.calibration->value : 1;
}

double detected_at(const Field& field, const LuminosityFunction& luminosity_function,
                   double magnitude) {
    return calibration_of(field) * luminosity_function.efficiency(magnitude) *
           listed_completeness(field, magnitude) * fading_at(field, magnitude).share;
}

}  // namespace mws::survey
