#include "separation/model/selection/luminosity_function.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "common/branch_free.hpp"

namespace mws::survey {
namespace {

/// Equal steps integrate a Gaussian to rounding. They are short so that they resolve a thin stream,
/// and so that a mock of a cluster does not show them.
constexpr double longest_step = 0.05;
constexpr double steps_in_a_sigma = 10;
constexpr double reach_in_sigmas = 5.5;

Fading logistic(double magnitude, double limit, double steepness) {
    const double share = 1 / (1 + branch_free::exp(steepness * (magnitude - limit)));
    return {share, steepness * (1 - share)};
}

}  // namespace

LuminosityFunction::LuminosityFunction(const Tracer& tracer) : tracer_(tracer) {
    if (tracer.turnoff) {
        turnoff_.emplace(Model{.generation = Generation::classic,
                               .modfit = tracer.turnoff->modfit,
                               .convolve = tracer.turnoff->convolve});
        for (const auto& [t, ratio, weight] : turnoff_->nodes()) {
            nodes_.push_back({ratio, weight / (ratio * ratio * ratio), t > 0 ? t * t : 0});
        }
        return;
    }
    const double step = std::min(longest_step, tracer.spread / steps_in_a_sigma);
    const int steps =
        step > 0 ? static_cast<int>(std::ceil(reach_in_sigmas * tracer.spread / step)) : 0;
    for (int at = -steps; at <= steps; ++at) {
        const double t = at * step;
        nodes_.push_back({TurnoffSelection::ratio_at(-t),
                          at == 0 ? 1 : std::exp(-std::pow(t / tracer.spread, 2) / 2), 0});
        gaussian_weight_ += nodes_.back().weight;
    }
}

double LuminosityFunction::falloff(double magnitude) const {
    return turnoff_ ? turnoff_->faint_falloff(distance_at(magnitude)) : 0;
}

double LuminosityFunction::total_weight(double magnitude) const {
    const double fall = falloff(magnitude);
    double total = 0;
    for (const Node& node : nodes_) {
        total += node.weight * std::exp(-fall * node.t_squared);
    }
    return total;
}

double LuminosityFunction::efficiency(double magnitude) const {
    // SDSS's faint limit is divided out, because fading_at applies each field's own.
    const double detected =
        turnoff_ ? turnoff_->at(distance_at(magnitude)).norm * total_weight(magnitude) /
                       logistic(magnitude, sdss_faint_limit, sdss_faint_steepness).share
                 : 1;
    return detected / magnitudes_per_e_fold;
}

double LuminosityFunction::efficiency(const Node& node, double magnitude) const {
    if (!turnoff_) {
        return node.weight / gaussian_weight_ / magnitudes_per_e_fold;
    }
    const auto [norm, fall] = turnoff_->at(distance_at(magnitude));
    return norm * node.weight * std::exp(-fall * node.t_squared) /
           logistic(magnitude, sdss_faint_limit, sdss_faint_steepness).share /
           magnitudes_per_e_fold;
}

double LuminosityFunction::width() const { return turnoff_ ? 0.55 : tracer_.spread; }

double LuminosityFunction::distance_at(double magnitude) const {
    return std::exp(ln_distance_at(magnitude));
}

double LuminosityFunction::ln_distance_at(double magnitude) const {
    return (magnitude - tracer_.absolute_magnitude - 10) / magnitudes_per_e_fold;
}

std::vector<WeightedPoint> LuminosityFunction::points(double magnitude) const {
    const double fall = falloff(magnitude);
    const double total = total_weight(magnitude);
    std::vector<WeightedPoint> all;
    all.reserve(nodes_.size());
    for (const Node& node : nodes_) {
        all.push_back({ln_distance_at(magnitude) + node.offset,
                       node.weight * std::exp(-fall * node.t_squared) / total});
    }
    return all;
}

double LuminosityFunction::Shape::at(double offset) const {
    return std::exp(-(offset < 0 ? near_falloff : far_falloff) * offset * offset);
}

double LuminosityFunction::Shape::integral() const {
    const auto side = [&](double falloff) {
        return std::sqrt(std::numbers::pi / falloff) / 2 * std::erf(std::sqrt(falloff) * reach);
    };
    return side(near_falloff) + side(far_falloff);
}

LuminosityFunction::Shape LuminosityFunction::shape(double distance) const {
    constexpr double to_ln_r = magnitudes_per_e_fold * magnitudes_per_e_fold;
    if (turnoff_) {
        return {to_ln_r * turnoff_->faint_falloff(distance), to_ln_r * turnoff_->bright_falloff(),
                reach()};
    }
    const double falloff = to_ln_r / (2 * tracer_.spread * tracer_.spread);
    return {falloff, falloff, reach()};
}

double LuminosityFunction::reach() const {
    return (turnoff_ ? spread_reach : reach_in_sigmas * tracer_.spread) / magnitudes_per_e_fold;
}

std::optional<double> LuminosityFunction::gaussian_sigma() const {
    return turnoff_ ? std::nullopt : std::optional(tracer_.spread / magnitudes_per_e_fold);
}

double apparent_magnitude(const Tracer& tracer, double distance) {
    return tracer.absolute_magnitude + 10 + magnitudes_per_e_fold * std::log(distance);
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

Fading fading_at(const Field& field, double magnitude) {
    if (!field.faint_limit && !field.tracer.turnoff) {
        return {};
    }
    return logistic(magnitude, field.faint_limit ? field.faint_limit->value : sdss_faint_limit,
                    field.faint_width ? 1 / *field.faint_width : sdss_faint_steepness);
}

}  // namespace mws::survey
