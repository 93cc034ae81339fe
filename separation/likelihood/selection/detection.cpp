#include "separation/likelihood/selection/detection.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "common/branch_free.hpp"
#include "separation/likelihood/unresolved.hpp"
#include "separation/model/parameters/values.hpp"

namespace mws::survey {
namespace {

/// A panel's width in magnitudes. At 12 kpc the turnoff's luminosity function widens on this scale.
constexpr double fine_panel = 0.3;
/// The same in widths of the fall at the faint limit.
constexpr double widths_in_a_panel = 3;
/// The panels of a patchy field must follow `seen` too. That takes this many of the luminosity
/// function's widths, but no less than the second number.
constexpr double spreads_in_a_panel = 4.5;
constexpr double narrowest_patchy_panel = 0.15;
constexpr double most_panels = 400;

/// The widths that a fit may reach.
Interval widths_of(const Field& field) {
    const double width = faint_width_of(field);
    return field.fitted_width
               ? bounds_of(field_values()[faint_width_value].quantity, *field.fitted_width)
               : Interval{width, width};
}

Panels nodes_for(const Field& field, Interval magnitudes, double spread, std::size_t bins) {
    double width = std::min(fine_panel, widths_in_a_panel * widths_of(field).min);
    if (!field.factors.empty()) {
        width = std::min(width, std::max(spreads_in_a_panel * spread, narrowest_patchy_panel));
    }
    const double panels = std::min(most_panels, magnitudes.width() / width);
    return {magnitudes,
            bins * static_cast<std::size_t>(std::ceil(panels / static_cast<double>(bins))),
            Depths::order};
}

bool have_one_fading(const Field& one, const Field& other) {
    const auto limit_in = [](const Field& field) {
        return field.faint_limit ? std::optional(field.faint_limit->value) : std::nullopt;
    };
    return limit_in(one) == limit_in(other) && faint_width_of(one) == faint_width_of(other) &&
           one.fitted_width.has_value() == other.fitted_width.has_value();
}

}  // namespace

kernels::RowSpan Selection::weights_in(kernels::Routine& routine, std::size_t term,
                                       const DistanceRun& run, const DistanceGrids& grids) const {
    return rows_[term].in(routine, grids, run, 1, [&](const DistanceRun& own, auto rows) {
        Vector weights(own.count);
        weights_[term][own.grid.type == DistanceGrid::Type::apparent ? 1 : 0]
            .get([&] { return response->weights(factors[term], own.grid); })
            .write(own, weights.data());
        std::ranges::transform(weights, rows.begin(), kernels::on_all_lines);
    });
}

MagnitudeSelection::MagnitudeSelection(const Field& field, Sun sun, Interval magnitudes,
                                       const LuminosityFunction& luminosity_function,
                                       const Depths& depths, std::size_t bins)
    : field_(field),
      sun_(sun),
      magnitudes_(magnitudes),
      luminosity_function_(luminosity_function),
      depths_(depths),
      nodes_(nodes_for(field, magnitudes, luminosity_function.width(), bins)),
      response_(std::make_shared<const SelectionResponse>(field.completeness, magnitudes, nodes_,
                                                          bins > 1 || !field.factors.empty(),
                                                          luminosity_function, depths)),
      layer_widths_{faint_width_of(field)} {
    field_.footprint = {};
    for (std::size_t node = 0; node < nodes_.size(); ++node) {
        const double magnitude = nodes_.node(node);
        efficiencies_.push_back(luminosity_function.efficiency(magnitude));
        depth_ += nodes_.width() / Depths::order * efficiencies_.back() *
                  listed_completeness(field, magnitude) * fading_at(field, magnitude).share;
    }
    if (field.fitted_width && fades_by_sky(field)) {
        // The margin is for the differences that a fit takes on a bound.
        ln_widths_ = {std::log(widths_of(field).min) - 0.05, std::log(widths_of(field).max) + 0.05};
        const Panels layers(ln_widths_, 1, static_cast<std::size_t>(4 + 2 * ln_widths_.width()));
        layer_widths_.resize(layers.size());
        for (std::size_t layer = 0; layer < layers.size(); ++layer) {
            layer_widths_[layer] = std::exp(layers.node(layer));
        }
    }
}

bool MagnitudeSelection::serves(const Field& field) const {
    const auto numbers = [](const CompletenessPoint& point) {
        return std::pair{point.magnitude, point.share};
    };
    return field.tracer == field_.tracer && field.magnitudes == field_.magnitudes &&
           have_one_fading(field, field_) && widths_of(field) == widths_of(field_) &&
           field.factors.empty() && !is_patchy() &&
           std::ranges::equal(field.completeness, field_.completeness, {}, numbers, numbers);
}

bool MagnitudeSelection::is_dear() const {
    return std::ranges::any_of(field_.factors, &SelectionFactor::dear);
}

Vector MagnitudeSelection::factors_at(const SelectionQuery& points) const {
    return points.factors(field_, sun_, layer_widths_);
}

std::vector<MagnitudeSelection::LayerShare> MagnitudeSelection::layer_shares(
    const Field& field) const {
    std::vector<LayerShare> shares(layers());
    if (layers() == 1) {
        return shares;
    }
    const double width = faint_width_of(field);
    if (!ln_widths_.holds(std::log(width))) {
        throw Unresolved(
            fmt::format("{}.faint_width is {}; under a map it must stay within the bounds that it "
                        "was read with",
                        field.name, width));
    }
    constexpr double step = 1e-5;
    const Panels panel(ln_widths_, 1, layers());
    Vector polynomials(layers());
    for (const double side : {-1, 1}) {
        panel.interpolate(std::log(width) + side * step, polynomials);
        for (std::size_t layer = 0; layer < layers(); ++layer) {
            shares[layer].share = (side < 0 ? 0 : shares[layer].share) + polynomials[layer] / 2;
            shares[layer].by_width += side * polynomials[layer] / (2 * step * width);
        }
    }
    return shares;
}

bool MagnitudeSelection::is_usual(const Field& field) const {
    return have_one_fading(field, field_);
}

std::shared_ptr<const Selection> MagnitudeSelection::at(const Field& field) const {
    const bool usual = is_usual(field);
    const auto make = [&] {
        const auto made = std::make_shared<Selection>();
        made->response = response_;
        made->patchy = is_patchy();
        made->usual = usual;
        for (const auto [layer, by_width] : layer_shares(field)) {
            for (std::size_t node = 0; node < nodes_.size(); ++node) {
                const auto [share, slopes] = fading_at(field, nodes_.node(node));
                const double factor = efficiencies_[node] * share;
                made->factors[0].push_back(factor * layer);
                for (std::size_t term = 1; term < Selection::terms; ++term) {
                    if (field.*field_values()[term].member) {
                        made->factors[term].push_back(
                            factor *
                            (layer * slopes[term] + (term == faint_width_value ? by_width : 0)));
                    }
                }
            }
        }
        return std::shared_ptr<const Selection>(made);
    };
    return usual ? usual_.get(make) : make();
}

std::shared_ptr<const Selection> MagnitudeSelection::perfect() const {
    const auto made = std::make_shared<Selection>();
    made->response =
        std::make_shared<const SelectionResponse>(std::vector<CompletenessPoint>(), magnitudes_,
                                                  nodes_, false, luminosity_function_, depths_);
    made->factors[0].assign(nodes_.size(), 1 / magnitudes_per_e_fold);
    return made;
}

Detection::Detection(std::shared_ptr<const MagnitudeSelection> selection)
    : selection_(std::move(selection)),
      star_weights_(selection_->nodes().size()),
      log_sums_(selection_->layers()) {}

void Detection::add_star(double magnitude, double weight, std::span<const double> shares) {
    std::array<double, Depths::order> polynomials{};
    const std::size_t first = selection_->nodes().interpolate(magnitude, polynomials);
    for (std::size_t at = 0; at < polynomials.size(); ++at) {
        star_weights_[first + at] += weight * polynomials[at];
    }
    ++star_count_;
    for (std::size_t layer = 0; layer < log_sums_.size(); ++layer) {
        log_sums_[layer] += shares[layer] == 1 ? 0 : weight * std::log(shares[layer]);
    }
}

Detection::StarTerm Detection::faded_term(const Field& field) const {
    StarTerm term;
    for (std::size_t node = 0; node < star_weights_.size(); ++node) {
        const auto [share, slopes] = fading_at(field, selection_->nodes().node(node));
        term.log_sum +=
            star_weights_[node] * branch_free::log(selection_->efficiency(node) * share);
        for (std::size_t value = 0; value < slopes.size(); ++value) {
            term.slopes[value] += star_weights_[node] * (value == 0 ? 1 : slopes[value]);
        }
    }
    return term;
}

Detection::StarTerm Detection::star_term(const Field& field) const {
    StarTerm term = selection_->is_usual(field) ? usual_.get([&] { return faded_term(field); })
                                                : faded_term(field);
    term.log_sum += term.slopes[0] * std::log(calibration_of(field));
    term.slopes[0] /= calibration_of(field);
    for (std::size_t layer = 0; const auto [share, by_width] : selection_->layer_shares(field)) {
        term.log_sum += share * log_sums_[layer];
        term.slopes[faint_width_value] += by_width * log_sums_[layer++];
    }
    return term;
}

double detected_at(const Field& field, const LuminosityFunction& luminosity_function,
                   double magnitude) {
    return calibration_of(field) * luminosity_function.efficiency(magnitude) *
           listed_completeness(field, magnitude) * fading_at(field, magnitude).share;
}

}  // namespace mws::survey
