#include "separation/likelihood/detection.hpp"

#include <algorithm>
#include <cmath>

#include "common/branch_free.hpp"

namespace mws::survey {
namespace {

/// A panel's width in magnitudes. At 12 kpc the turnoff's luminosity function widens on this scale.
constexpr double fine_panel = 0.3;

double calibration_of(const Field& field) {
    return field.calibration ? field.calibration->value : 1;
}

}  // namespace

Detection::Detection(const Field& field, const LuminosityFunction& luminosity_function,
                     const Depths& depths)
    : fine_(field.magnitudes,
            static_cast<std::size_t>(std::ceil(field.magnitudes.width() / fine_panel)),
            Depths::order) {
    const std::vector<WeightedPoint> rule = gauss_legendre(Depths::order);
    for (std::size_t at = 0; at < fine_.size(); ++at) {
        const double magnitude = fine_.node(at);
        FinePoint point{magnitude, rule[at % rule.size()].weight * fine_.width() / 2,
                        luminosity_function.efficiency(magnitude)};
        for (std::size_t level = 0; level < node_counts_.size(); ++level) {
            const Panels& nodes = depths.magnitudes(level);
            Shares& exact = point.shares[0][level];
            Shares& rough = point.shares[1][level];
            exact.first = nodes.interpolate(magnitude, exact.of_node);
            rough.first = nodes.share(magnitude, rough.of_node);
            node_counts_[level] = nodes.size();
        }
        points_.push_back(point);
    }
    // The listed completeness may have corners and steps, so it goes into the rule's weights.
    Vector edges{field.magnitudes.min};
    while (edges.size() <= fine_.size() / Depths::order) {
        edges.push_back(edges.back() + fine_.width());
    }
    std::array<double, Depths::order> polynomials{};
    for (const auto [magnitude, weight] : rule_between_corners(field, edges, rule)) {
        const std::size_t first = fine_.interpolate(magnitude, polynomials);
        for (std::size_t at = 0; at < polynomials.size(); ++at) {
            points_[first + at].listed_width +=
                weight * listed_completeness(field, magnitude) * polynomials[at];
        }
    }
}

void Detection::add_star(const Field& field, double magnitude) {
    std::array<double, Depths::order> polynomials{};
    const std::size_t first = fine_.interpolate(magnitude, polynomials);
    for (std::size_t at = 0; at < polynomials.size(); ++at) {
        points_[first + at].stars += polynomials[at];
    }
    ++star_count_;
    listed_log_sum_ +=
        field.completeness.empty() ? 0 : std::log(listed_completeness(field, magnitude));
}

SelectionWeights Detection::uncalibrated(const Field& field, bool rough) const {
    SelectionWeights made{.log_sum = listed_log_sum_};
    for (std::size_t level = 0; level < node_counts_.size(); ++level) {
        made.derivatives[level] = made.weights[level] = Vector(node_counts_[level]);
    }
    for (const FinePoint& point : points_) {
        const Fading fading = fading_at(field, point.magnitude);
        const double detected = point.efficiency * fading.share;
        const double width = rough ? std::max(point.listed_width, 0.0) : point.listed_width;
        made.log_sum += point.stars * branch_free::log(detected);
        made.log_sum_by_limit += point.stars * fading.slope;
        for (std::size_t level = 0; level < node_counts_.size(); ++level) {
            const auto [first, of_node] = point.shares[rough ? 1 : 0][level];
            for (std::size_t at = 0; at < of_node.size(); ++at) {
                made.weights[level][first + at] += width * detected * of_node[at];
            }
            for (std::size_t at = 0; field.faint_limit && at < of_node.size(); ++at) {
                made.derivatives[level][first + at] +=
                    width * detected * fading.slope * of_node[at];
            }
        }
    }
    return made;
}

SelectionWeights Detection::selection_weights(const Field& field, bool rough) const {
    const auto make = [&] { return uncalibrated(field, rough); };
    SelectionWeights made = field.faint_limit ? make() : usual_[rough ? 1 : 0].get(make);
    const double calibration = calibration_of(field);
    made.log_sum += star_count_ * std::log(calibration);
    for (auto* const by_level : {&made.weights, &made.derivatives}) {
        for (Vector& weights : *by_level) {
            std::ranges::transform(weights, weights.begin(),
                                   [&](double weight) { return weight * calibration; });
        }
    }
    return made;
}

decltype(SelectionWeights::weights) Detection::perfect_weights(const Field& field) const {
    decltype(SelectionWeights::weights) weights;
    for (std::size_t level = 0; level < node_counts_.size(); ++level) {
        weights[level].resize(node_counts_[level]);
        for (const FinePoint& point : points_) {
            const auto [first, of_node] = point.shares[0][level];
            for (std::size_t at = 0; at < of_node.size(); ++at) {
                weights[level][first + at] +=
                    point.width * of_node[at] * calibration_of(field) / magnitudes_per_e_fold;
            }
        }
    }
    return weights;
}

std::vector<WeightedPoint> rule_between_corners(const Field& field, Vector edges,
                                                const std::vector<WeightedPoint>& rule) {
    const Interval whole{edges.front(), edges.back()};
    for (const CompletenessPoint& corner : field.completeness) {
        if (whole.holds(corner.magnitude)) {
            edges.push_back(corner.magnitude);
        }
    }
    std::ranges::sort(edges);
    std::vector<WeightedPoint> points;
    for (std::size_t at = 1; at < edges.size(); ++at) {
        const Interval piece{edges[at - 1], edges[at]};
        for (const auto [position, weight] : rule) {
            points.push_back(
                {piece.middle() + position * piece.width() / 2, weight * piece.width() / 2});
        }
    }
    return points;
}

double detected_at(const Field& field, const LuminosityFunction& luminosity_function,
                   double magnitude) {
    return calibration_of(field) * luminosity_function.efficiency(magnitude) *
           listed_completeness(field, magnitude) * fading_at(field, magnitude).share;
}

}  // namespace mws::survey
