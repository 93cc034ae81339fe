#include "separation/likelihood/sums/star_pass.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "common/branch_free.hpp"
#include "kernels/vectorised.hpp"

namespace mws::survey {
namespace {

using kernels::on_all_lines;
using kernels::on_each_line;

/// A Gauss-Legendre rule on [0, 1], in equal pieces if its order is high.
class CompositeRule {
public:
    explicit CompositeRule(std::size_t order)
        : pieces_((order + most_kept_nodes - 1) / most_kept_nodes),
          rule_(legendre_rule((order + pieces_ - 1) / pieces_)) {}

    [[nodiscard]] std::size_t size() const { return pieces_ * rule_.size(); }
    WeightedPoint operator[](std::size_t at) const {
        const std::size_t piece = pieces_ == 1 ? 0 : at / rule_.size();
        const auto [position, weight] = rule_[at - piece * rule_.size()];
        const double half = 0.5 / static_cast<double>(pieces_);
        return {half * (static_cast<double>(2 * piece + 1) + position), half * weight};
    }

private:
    std::size_t pieces_;
    std::span<const WeightedPoint> rule_;
};

constexpr auto unmapped = [](std::size_t /*line*/, double offset) {
    return std::pair{offset, 1.0};
};

}  // namespace

void StarPass::look(std::span<const CountedStar> stars, std::span<const StarRule> rules,
                    bool derivatives, const LineValues* backdrop) {
    const Population& population = workspace_.population();
    const LuminosityFunction& spread = population.star_spread();
    stretched_ = !population.spreads.empty();
    spread_ = &spread;
    rules_ = rules;
    derivatives_ = derivatives;
    backdrop_ = backdrop;
    norm_.reset();
    const double ln_unit = spread.ln_distance_at(0);
    for (std::size_t line = 0; line < LineValues::size; ++line) {
        const CountedStar& star = stars[std::min(line, stars.size() - 1)];
        lines_.set(line, star.direction);
        ln_r_.at[line] = ln_unit + star.magnitude * (1 / magnitudes_per_e_fold);
        stretch_.at[line] = stretched_ ? population.spreads[star.place] : 1;
        weights_.at[line] = line < stars.size() ? population.weight_of(star) : 0;
    }
    kernels::vectorised(workspace_.path, [&] {
        r_ = on_each_line([&](auto line) { return branch_free::exp(ln_r_.at[line]); });
        if (spread.reach() > 0) {
            far_falloff_ = spread.shape(1).far_falloff;
            near_falloff_ =
                spread.rule_sigma() ? on_all_lines(far_falloff_) : on_each_line([&](auto line) {
                    return spread.shape(r_.at[line]).near_falloff;
                });
        }
    });
    found_.resize(std::max(found_.size(), rules.size()));
    for (std::size_t at = 0; at < rules.size(); ++at) {
        const StarRule& rule = rules[at];
        own_ = &found_[at];
        kernels::vectorised(workspace_.path, [&] { *own_ = {on_all_lines(0), on_all_lines(1)}; });
        sightlines_ = &workspace_.sightlines(rule.component);
        sightlines_->aim(lines_);
        switch (rule.nodes) {
            case StarRule::Nodes::hermite:
                take_hermite(rule);
                break;
            case StarRule::Nodes::hermite_on_peak:
                take_hermite_on_peak(rule);
                break;
            case StarRule::Nodes::sides:
                take_sides(at);
                break;
            case StarRule::Nodes::sides_on_peak:
                take_sides_on_peak(rule);
                break;
            case StarRule::Nodes::tracers_on_peak:
                take_tracers_on_peak(rule);
                break;
            case StarRule::Nodes::apparent:
                take_nodes(1, [](std::size_t) { return std::pair{0.0, on_all_lines(1)}; });
                break;
            case StarRule::Nodes::sides_by_cusp:
                take_sides_by_cusp(rule);
                break;
        }
    }
    kernels::vectorised(workspace_.path, [&] {
        LineValues total = backdrop != nullptr ? *backdrop : on_all_lines(least_seen);
        for (Found& found : std::span(found_).first(rules.size())) {
            found.seen = found.seen * found.scale;
            add_scaled(total, 1, found.seen);
        }
        total_ = total;
        inverse_ = on_each_line([&](auto line) { return 1 / total.at[line]; });
    });
}

void StarPass::add_derivatives(std::size_t rule, const LineValues& factors, LineValues* by_value) {
    LineValues all;
    kernels::vectorised(workspace_.path, [&] { all = factors * inverse_ * found_[rule].scale; });
    workspace_.sightlines(rules_[rule].component).add_derivatives(all, by_value);
}

void StarPass::add(Wanted wanted, Sums& sums) {
    kernels::vectorised(workspace_.path, [&] {
        const LineValues totals = backdrop_ == nullptr ? total_ : on_each_line([&](auto line) {
            return total_.at[line] / backdrop_->at[line];
        });
        const LineValues logs = on_each_line([&](auto line) {
            // A total that is no positive number must spoil the sum.
            const double total = totals.at[line];
            return total > 0 ? branch_free::log(total) + 0 * total
                             : std::numeric_limits<double>::quiet_NaN();
        });
        sums.log_likelihood += sum_of(weights_ * logs);
        for (std::size_t rule = 0; wanted == Wanted::members && rule < rules_.size(); ++rule) {
            sums.members[rules_[rule].component] += sum_of(weights_ * found_[rule].seen * inverse_);
        }
    });
    for (std::size_t rule = 0; wanted == Wanted::gradient && rule < rules_.size(); ++rule) {
        add_derivatives(rule, weights_, workspace_.by_value(rules_[rule].component));
    }
}

void StarPass::take(std::size_t rows) {
    if (derivatives_) {
        sightlines_->add_points(workspace_.placed(rows), workspace_.weights, workspace_.densities);
    } else {
        sightlines_->at_points(workspace_.placed(rows), workspace_.densities);
    }
    kernels::vectorised(workspace_.path, [&] {
        LineValues sum = own_->seen;
        for (std::size_t row = 0; row < rows; ++row) {
            add_scaled(sum, 1, workspace_.weights[row] * workspace_.densities[row]);
        }
        own_->seen = sum;
    });
}

void StarPass::take_nodes(std::size_t count, const auto& node) {
    for (std::size_t first = 0; first < count; first += Workspace::rows) {
        const std::size_t rows = std::min(Workspace::rows, count - first);
        kernels::vectorised(workspace_.path, [&] {
            for (std::size_t row = 0; row < rows; ++row) {
                const auto [offset, weight] = node(first + row);
                workspace_.weights[row] = weight;
                LineValues ln_r = ln_r_;
                if constexpr (std::is_same_v<decltype(offset), const double>) {
                    add_scaled(ln_r, offset, stretch_);
                    if (!stretched_) {
                        workspace_.ln_r[row] = ln_r;
                        workspace_.r[row] = on_all_lines(branch_free::exp(offset)) * r_;
                        continue;
                    }
                } else {
                    add_scaled(ln_r, 1, offset * stretch_);
                }
                workspace_.ln_r[row] = ln_r;
                workspace_.r[row] =
                    on_each_line([&](auto line) { return branch_free::exp(ln_r.at[line]); });
            }
        });
        take(rows);
    }
}

/// 1 / Shape::integral.
const LineValues& StarPass::norm() {
    if (!norm_ && spread_->is_tabulated()) {
        norm_ = on_all_lines(1);
    }
    if (!norm_) {
        const CompositeRule rule(12);
        const double reach = spread_->reach();
        const double far =
            LuminosityFunction::Shape{far_falloff_, far_falloff_, reach}.integral() / 2;
        kernels::vectorised(workspace_.path, [&] {
            LineValues sum = on_all_lines(far);
            for (std::size_t at = 0; at < rule.size(); ++at) {
                const double square = std::pow(reach * rule[at].position, 2);
                add_scaled(sum, reach * rule[at].weight, on_each_line([&](auto line) {
                               return branch_free::exp(-near_falloff_.at[line] * square);
                           }));
            }
            norm_ = on_each_line([&](auto line) { return 1 / sum.at[line]; });
        });
    }
    return *norm_;
}

void StarPass::take_hermite(const StarRule& rule) {
    const std::span nodes = spread_->rule(rule.orders[0]);
    take_nodes(nodes.size(), [&, sigma = spread_->rule_sigma().value()](std::size_t at) {
        return std::pair{sigma * nodes[at].position, on_all_lines(nodes[at].weight)};
    });
}

void StarPass::take_hermite_on_peak(const StarRule& rule) {
    const std::span nodes = hermite_rule(rule.orders[0]);
    const double sigma = spread_->gaussian_sigma().value();
    const DepthPeak peak = sightlines_->peak();
    // The product's sigma over the luminosity function's, and its middle.
    LineValues narrowing;
    LineValues middle;
    kernels::vectorised(workspace_.path, [&] {
        const LineValues share = on_each_line([&](auto line) {
            const double variance = peak.sigma.at[line] * peak.sigma.at[line];
            return variance / (variance + sigma * sigma * stretch_.at[line] * stretch_.at[line]);
        });
        narrowing = on_each_line([&](auto line) { return std::sqrt(share.at[line]); });
        middle = on_each_line([&](auto line) {
            // This is 1 - share times the peak's offset, which keeps its digits for a small
            // stretch.
            const double own = sigma * sigma * stretch_.at[line];
            return own / (peak.sigma.at[line] * peak.sigma.at[line] + own * stretch_.at[line]) *
                   (peak.ln_r.at[line] - ln_r_.at[line]);
        });
    });
    take_nodes(nodes.size(), [&, falloff = far_falloff_](std::size_t at) {
        const WeightedPoint node = nodes[at];
        LineValues offset = middle;
        add_scaled(offset, sigma * node.position, narrowing);
        return std::pair{offset, on_each_line([&](auto line) {
                             return node.weight * narrowing.at[line] *
                                    branch_free::exp(node.position * node.position / 2 -
                                                     falloff * offset.at[line] * offset.at[line]);
                         })};
    });
}

std::size_t StarPass::order_in(const LuminosityFunction::Segment& segment, const StarRule& rule) {
    const double share = rule.span > 0 ? std::sqrt(segment.offsets.width() / rule.span) : 1;
    return std::max<std::size_t>(
        2, static_cast<std::size_t>(std::ceil(rule.orders[0] * std::min(share, 2.0))));
}

void StarPass::take_sides(std::size_t number) {
    const StarRule& rule = rules_[number];
    if (spread_->is_tabulated()) {
        for (const LuminosityFunction::Segment& segment : spread_->segments()) {
            take_segment(order_in(segment, rule), segment, on_all_lines(segment.offsets.min),
                         on_all_lines(segment.offsets.max), unmapped);
        }
        return;
    }
    const CompositeRule near(rule.orders[0]);
    const CompositeRule far(rule.orders[1]);
    // Smooth components mostly have the same rule, whose nodes are then still in the workspace.
    if (number > 0 && rules_[number - 1].nodes == rule.nodes &&
        rules_[number - 1].orders == rule.orders && near.size() + far.size() <= Workspace::rows) {
        take(near.size() + far.size());
        own_->scale = found_[number - 1].scale;
        return;
    }
    // Dividing by the weights' own sum takes away most of a short rule's error.
    LineValues total = on_all_lines(0);
    take_nodes(near.size() + far.size(), [&, reach = spread_->reach()](std::size_t at) {
        const bool is_near = at < near.size();
        const WeightedPoint node = is_near ? near[at] : far[at - near.size()];
        const double square = reach * node.position * reach * node.position;
        const LineValues weight =
            is_near ? on_each_line([&](auto line) {
                return node.weight * branch_free::exp(-near_falloff_.at[line] * square);
            })
                    : on_all_lines(node.weight * branch_free::exp(-far_falloff_ * square));
        add_scaled(total, 1, weight);
        return std::pair{(is_near ? -reach : reach) * node.position, weight};
    });
    kernels::vectorised(workspace_.path, [&] {
        own_->scale = on_each_line([&](auto line) { return 1 / total.at[line]; });
    });
}

void StarPass::take_segment(std::size_t order, const LuminosityFunction::Segment& segment,
                            const LineValues& low, const LineValues& high, const auto& map) {
    if (std::ranges::equal(low.at, high.at, std::greater_equal{})) {
        return;
    }
    const CompositeRule rule(order);
    const LineValues falloff = segment.offsets.min < 0 ? near_falloff_ : on_all_lines(far_falloff_);
    take_nodes(rule.size(), [&, segment](std::size_t at) {
        const WeightedPoint node = rule[at];
        LineValues offsets;
        LineValues weights;
        for (std::size_t line = 0; line < LineValues::size; ++line) {
            const double width = high.at[line] - low.at[line];
            const auto [offset, stretch] = map(line, low.at[line] + width * node.position);
            offsets.at[line] = offset;
            weights.at[line] = node.weight * width * stretch * segment.at(offset) *
                               branch_free::exp(-falloff.at[line] * offset * offset);
        }
        return std::pair{offsets, weights};
    });
    own_->scale = norm();
}

std::array<LineValues, 2> StarPass::window(const StarRule& rule) const {
    const DepthPeak peak = sightlines_->peak();
    const bool skewed = !workspace_.seen(rule.component).density->gaussian_depth();
    std::array<LineValues, 2> ends;
    kernels::vectorised(workspace_.path, [&, sigmas = static_cast<double>(rule.sigmas)] {
        kernels::for_each_line([&](std::size_t line) {
            const double middle = peak.ln_r.at[line] - ln_r_.at[line];
            const double half = sigmas * peak.sigma.at[line];
            // A Gaussian in r has a long tail toward the Sun.
            const double tail = branch_free::log(branch_free::clamp(1 - half, 1e-30, 1));
            ends[0].at[line] = (middle + (skewed ? tail : -half)) / stretch_.at[line];
            ends[1].at[line] = (middle + half) / stretch_.at[line];
        });
    });
    return ends;
}

void StarPass::take_sides_on_peak(const StarRule& rule) {
    const std::array ends = window(rule);
    for (const LuminosityFunction::Segment& segment : spread_->segments()) {
        const Interval side = segment.offsets;
        const auto edge = [&](const LineValues& end) {
            return on_each_line(
                [&](auto line) { return branch_free::clamp(end.at[line], side.min, side.max); });
        };
        take_segment(order_in(segment, rule), segment, edge(ends[0]), edge(ends[1]), unmapped);
    }
}

void StarPass::take_tracers_on_peak(const StarRule& rule) {
    const std::array ends = window(rule);
    const std::vector<LuminosityFunction::Node>& nodes = spread_->nodes();
    std::array<kernels::IndexRange, LineValues::size> ranges{};
    for (std::size_t line = 0; line < LineValues::size; ++line) {
        const auto node_at = [&](double offset) -> std::size_t {
            return std::ranges::lower_bound(nodes, offset, {}, &LuminosityFunction::Node::offset) -
                   nodes.begin();
        };
        ranges[line] = {node_at(ends[0].at[line]), node_at(ends[1].at[line])};
    }
    take_nodes(std::ranges::max(ranges, {}, &kernels::IndexRange::size).size(),
               [&](std::size_t at) {
                   LineValues offsets;
                   LineValues weights;
                   for (std::size_t line = 0; line < LineValues::size; ++line) {
                       const LuminosityFunction::Node& node =
                           nodes[std::min(ranges[line].first + at, nodes.size() - 1)];
                       offsets.at[line] = node.offset;
                       weights.at[line] =
                           at < ranges[line].size() ? node.weight / magnitudes_per_e_fold : 0;
                   }
                   // The nodes' weights have the far side's Gaussian already.
                   return std::pair{
                       offsets, weights * on_each_line([&](auto line) {
                                    const double near = std::min(offsets.at[line], 0.0);
                                    return branch_free::exp(-near_falloff_.at[line] * near * near);
                                })};
               });
    own_->scale = norm();
}

void StarPass::take_sides_by_cusp(const StarRule& rule) {
    // In a variable t, the offset from the line's nearest point to the centre is unit asinh(k sinh
    // t). It grows as sinh t near that point, on the scale of the distance there, and evenly
    // further out.
    constexpr double nodes_in_a_unit = 3;
    const double unit = 1.5 * std::min(0.1 / std::ranges::max(stretch_.at),
                                       1 / std::sqrt(2 * far_falloff_ + 1e-30));
    const RateModel& rate_model = workspace_.rate_model;
    const Core core =
        workspace_.seen(rule.component)
            .density->core()
            .value_or(
                Core{std::exp(-distance_shift(rate_model.tracer_of(workspace_.population()))) *
                     rate_model.model.sun().centre()});
    const double distance = length(core.place);
    LineValues nearest;
    LineValues k;
    for (std::size_t line = 0; line < LineValues::size; ++line) {
        const Vec3 u = lines_[line];
        // For a star far from the centre in depth, any nearer point serves, and overflows nothing.
        const double farthest = spread_->reach() + 20 * unit;
        nearest.at[line] =
            std::clamp((std::log(std::max(dot(u, core.place), distance / 2)) - ln_r_.at[line]) /
                           stretch_.at[line],
                       -farthest, farthest);
        const double aside = std::hypot(length(cross(u, core.place)), core.radius) / distance;
        k.at[line] = std::clamp(0.5 * aside / (unit * stretch_.at[line]), 1e-9, 1.0);
    }
    const auto t_at = [&](double offset) {
        return on_each_line([&](auto line) {
            return std::asinh(std::sinh((offset - nearest.at[line]) / unit) / k.at[line]);
        });
    };
    for (const LuminosityFunction::Segment& segment : spread_->segments()) {
        const std::array edges{t_at(segment.offsets.min), t_at(segment.offsets.max)};
        LineValues widths = edges[1];
        add_scaled(widths, -1, edges[0]);
        take_segment(static_cast<std::size_t>(nodes_in_a_unit * std::ranges::max(widths.at)) + 2,
                     segment, edges[0], edges[1], [&](std::size_t line, double t) {
                         const double rise = branch_free::exp(t) / 2;
                         const double fall = 0.25 / rise;
                         const double inner = k.at[line] * (rise - fall);
                         return std::pair{
                             nearest.at[line] + unit * branch_free::asinh(inner),
                             unit * k.at[line] * (rise + fall) / std::sqrt(1 + inner * inner)};
                     });
    }
}

}  // namespace mws::survey
