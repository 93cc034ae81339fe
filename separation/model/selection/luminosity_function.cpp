#include "separation/model/selection/luminosity_function.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "separation/model/selection/selection_function.hpp"

namespace mws::survey {
namespace {

/// Equal steps integrate a Gaussian to rounding. They are short so that they resolve a thin stream,
/// and so that a mock of a cluster does not show them.
constexpr double longest_step = 0.05;
constexpr double steps_in_a_sigma = 10;
constexpr double reach_in_sigmas = 5.5;

/// Calls `visit(magnitude, weight)` for a Gauss rule on pieces of the table no longer than that.
void for_each_tabulated(std::span<const LuminosityPoint> table, double longest, auto visit) {
    for (std::size_t at = 1; at < table.size(); ++at) {
        const auto [from, to] = std::pair{table[at - 1], table[at]};
        const double length = to.magnitude - from.magnitude;
        const int pieces = static_cast<int>(std::ceil(length / longest));
        for (int piece = 0; piece < pieces && from.share + to.share > 0; ++piece) {
            for (const auto [position, weight] : legendre_rule(2)) {
                const double part = (piece + (1 + position) / 2) / pieces;
                visit(from.magnitude + part * length,
                      weight / 2 * length / pieces * std::lerp(from.share, to.share, part));
            }
        }
    }
}

/// The sigma of a Gaussian whose rise is as steep as the table's steepest, in magnitudes.
double sharpest_rise(std::vector<LuminosityPoint> table, double area) {
    // Over one sigma, a Gaussian rises by at most this part of area / sigma.
    constexpr double rise = 0.24;
    table.insert(table.begin(), {table.front().magnitude, 0});
    table.push_back({table.back().magnitude, 0});
    double sigma = limits::magnitude;
    for (auto from = table.begin(); from != table.end(); ++from) {
        for (auto to = from + 1; to != table.end(); ++to) {
            if (const double length = to->magnitude - from->magnitude; to->share != from->share) {
                const double of_a_step = rise * area / std::abs(to->share - from->share);
                sigma = std::min(sigma, std::max(of_a_step, std::sqrt(of_a_step * length)));
            }
        }
    }
    return sigma;
}

}  // namespace

LuminosityFunction::LuminosityFunction(const Tracer& tracer)
    : tracer_(tracer),
      width_(tracer.turnoff ? 0.55 : tracer.spread),
      reach_((tracer.turnoff ? spread_reach : reach_in_sigmas * tracer.spread) /
             magnitudes_per_e_fold) {
    if (is_tabulated()) {
        add_tabulated_nodes();
        return;
    }
    if (tracer.turnoff) {
        turnoff_.emplace(Model{.generation = Generation::classic,
                               .modfit = tracer.turnoff->modfit,
                               .convolve = tracer.turnoff->convolve});
        for (const auto& [t, ratio, weight] : turnoff_->nodes()) {
            nodes_.push_back({ratio, weight / (ratio * ratio * ratio), t > 0 ? t * t : 0});
        }
    } else {
        add_gaussian_nodes();
    }
    segments_ = {{{-reach_, 0}}, {{0, reach_}}};
    if (const std::size_t middle = nodes_.size() / 2; middle > 0) {
        node_spacing_ = nodes_[middle].offset - nodes_[middle - 1].offset;
    }
}

void LuminosityFunction::add_gaussian_nodes() {
    const double spread = tracer_.spread;
    const double step = std::min(longest_step, spread / steps_in_a_sigma);
    const int steps = step > 0 ? static_cast<int>(std::ceil(reach_in_sigmas * spread / step)) : 0;
    for (int at = -steps; at <= steps; ++at) {
        const double t = at * step;
        nodes_.push_back({TurnoffSelection::ratio_at(-t),
                          at == 0 ? 1 : std::exp(-std::pow(t / spread, 2) / 2), 0});
        node_weight_ += nodes_.back().weight;
    }
    rule_sigma_ = spread / magnitudes_per_e_fold;
}

void LuminosityFunction::add_tabulated_nodes() {
    const std::vector<LuminosityPoint>& table = tracer_.luminosity_function;
    const double mean = mean_magnitude(table);
    const auto offset_at = [&](double magnitude) {
        return (mean - magnitude) / magnitudes_per_e_fold;
    };
    const double longest =
        std::min(longest_step, (table.back().magnitude - table.front().magnitude) / 50);
    double variance = 0;
    for_each_tabulated(table, longest, [&](double magnitude, double weight) {
        nodes_.push_back({std::exp(offset_at(magnitude)), weight, 0});
        node_weight_ += weight;
        variance += weight * std::pow(offset_at(magnitude), 2);
    });
    std::ranges::reverse(nodes_);
    // The nodes repeat with each piece.
    node_spacing_ = longest / magnitudes_per_e_fold;

    const double unit = magnitudes_per_e_fold / node_weight_;
    for (auto from = table.rbegin(), to = from + 1; to != table.rend(); from = to++) {
        if (const Interval offsets{offset_at(from->magnitude), offset_at(to->magnitude)};
            from->share + to->share > 0) {
            const double slope = unit * (to->share - from->share) / offsets.width();
            segments_.push_back({offsets, unit * from->share - slope * offsets.min, slope});
        }
    }
    reach_ = std::max(-segments_.front().offsets.min, segments_.back().offsets.max);
    const double sigma = std::sqrt(variance / node_weight_);
    // Its corners make it sharper than a Gaussian, and its tails may reach further.
    width_ = std::min(magnitudes_per_e_fold * sigma, sharpest_rise(table, node_weight_)) / 2;
    rule_sigma_ = std::max(sigma, reach_ / 3);

    std::vector<WeightedPoint> points(nodes_.size());
    std::ranges::transform(nodes_, points.begin(), [&](const Node& node) {
        return WeightedPoint{node.offset / *rule_sigma_, node.weight / node_weight_};
    });
    const Recurrence recurrence(points, most_hermite_nodes);
    for (std::size_t order = 1; order <= most_hermite_nodes; ++order) {
        rules_.push_back(recurrence.gauss_rule(order));
    }
}

std::span<const WeightedPoint> LuminosityFunction::rule(std::size_t order) const {
    return is_tabulated() ? rules_.at(order - 1) : hermite_rule(order);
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
    const double detected = turnoff_ ? turnoff_->at(distance_at(magnitude)).norm *
                                           total_weight(magnitude) / sdss_fading(magnitude)
                                     : 1;
    return detected / magnitudes_per_e_fold;
}

double LuminosityFunction::efficiency(const Node& node, double magnitude) const {
    if (!turnoff_) {
        return node.weight / node_weight_ / magnitudes_per_e_fold;
    }
    const auto [norm, fall] = turnoff_->at(distance_at(magnitude));
    return norm * node.weight * std::exp(-fall * node.t_squared) / sdss_fading(magnitude) /
           magnitudes_per_e_fold;
}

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
    return far_falloff == 0 ? 1 : side(near_falloff) + side(far_falloff);
}

LuminosityFunction::Shape LuminosityFunction::shape(double distance) const {
    constexpr double to_ln_r = magnitudes_per_e_fold * magnitudes_per_e_fold;
    if (turnoff_) {
        return {to_ln_r * turnoff_->faint_falloff(distance), to_ln_r * turnoff_->bright_falloff(),
                reach()};
    }
    const double falloff = is_tabulated() ? 0 : to_ln_r / (2 * tracer_.spread * tracer_.spread);
    return {falloff, falloff, reach()};
}

std::optional<double> LuminosityFunction::gaussian_sigma() const {
    return is_tabulated() ? std::nullopt : rule_sigma_;
}

double apparent_magnitude(const Tracer& tracer, double distance) {
    return tracer.absolute_magnitude + 10 + magnitudes_per_e_fold * std::log(distance);
}

double apparent_distance(const Tracer& tracer, double magnitude) {
    return std::exp((magnitude - tracer.absolute_magnitude - 10) / magnitudes_per_e_fold);
}

double distance_shift(const Tracer& tracer) {
    return tracer.fitted_magnitude ? (tracer.absolute_magnitude - tracer.fitted_magnitude->value) /
                                         magnitudes_per_e_fold
                                   : 0;
}

double mean_magnitude(std::span<const LuminosityPoint> table) {
    double area = 0;
    double moment = 0;
    for_each_tabulated(table, limits::magnitude, [&](double magnitude, double weight) {
        area += weight;
        moment += weight * magnitude;
    });
    return moment / area;
}

}  // namespace mws::survey
