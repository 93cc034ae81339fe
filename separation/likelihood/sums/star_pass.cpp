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

}  // namespace

void StarPass::look(const LuminosityFunction& spread, std::span<const CountedStar> stars,
                    std::span<const StarRule> rules, bool derivatives) {
    spread_ = &spread;
    rules_ = rules;
    derivatives_ = derivatives;
    count_ = stars.size();
    norm_.reset();
    const double ln_unit = spread.ln_distance_at(0);
    for (std::size_t line = 0; line < LineValues::size; ++line) {
        const CountedStar& star = stars[std::min(line, stars.size() - 1)];
        lines_.set(line, star.direction);
        ln_r_.at[line] = ln_unit + star.magnitude * (1 / magnitudes_per_e_fold);
    }
    kernels::vectorised(workspace_.path, [&] {
        r_ = on_each_line([&](auto line) { return branch_free::exp(ln_r_.at[line]); });
        if (spread.reach() > 0) {
            far_falloff_ = spread.shape(1).far_falloff;
            near_falloff_ =
                spread.gaussian_sigma() ? on_all_lines(far_falloff_) : on_each_line([&](auto line) {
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
                take_sides(rule);
                break;
            case StarRule::Nodes::sides_on_peak:
                take_sides_on_peak(rule);
                break;
            case StarRule::Nodes::tracers_on_peak:
                take_tracers_on_peak(rule);
                break;
            case StarRule::Nodes::sides_by_cusp:
                take_sides_by_cusp();
                break;
        }
    }
    kernels::vectorised(workspace_.path, [&] {
        LineValues total = on_all_lines(least_seen);
        for (Found& found : std::span(found_).first(rules.size())) {
            found.seen = found.seen * found.scale;
            add_scaled(total, 1, found.seen);
        }
        total_ = total;
        inverse_ = on_each_line([&](auto line) { return 1 / total.at[line]; });
    });
    std::fill(inverse_.at + count_, std::end(inverse_.at), 0);
}

void StarPass::add_derivatives(std::size_t rule, double factor, LineValues* by_value) {
    LineValues factors;
    kernels::vectorised(workspace_.path,
                        [&] { factors = on_all_lines(factor) * inverse_ * found_[rule].scale; });
    workspace_.sightlines(rules_[rule].component).add_derivatives(factors, by_value);
}

void StarPass::add(Wanted wanted, Sums& sums) {
    kernels::vectorised(workspace_.path, [&] {
        LineValues logs = on_each_line([&](auto line) {
            // A total that is no positive number must spoil the sum.
            const double total = total_.at[line];
            return total > 0 ? branch_free::log(total) + 0 * total
                             : std::numeric_limits<double>::quiet_NaN();
        });
        std::fill(logs.at + count_, std::end(logs.at), 0);
        sums.log_likelihood += sum_of(logs);
        for (std::size_t rule = 0; wanted == Wanted::members && rule < rules_.size(); ++rule) {
            sums.members[rules_[rule].component] += sum_of(found_[rule].seen * inverse_);
        }
    });
    for (std::size_t rule = 0; wanted == Wanted::gradient && rule < rules_.size(); ++rule) {
        add_derivatives(rule, 1, workspace_.by_value(rules_[rule].component));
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
                if constexpr (std::is_same_v<decltype(offset), const double>) {
                    workspace_.ln_r[row] = on_each_line(
                        [&, shift = offset](auto line) { return ln_r_.at[line] + shift; });
                    workspace_.r[row] = on_all_lines(branch_free::exp(offset)) * r_;
                } else {
                    LineValues ln_r = ln_r_;
                    add_scaled(ln_r, 1, offset);
                    workspace_.ln_r[row] = ln_r;
                    workspace_.r[row] =
                        on_each_line([&](auto line) { return branch_free::exp(ln_r.at[line]); });
                }
            }
        });
        take(rows);
    }
}

/// 1 / Shape::integral.
const LineValues& StarPass::norm() {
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
    const std::span nodes = hermite_rule(rule.orders[0]);
    take_nodes(nodes.size(), [&, sigma = spread_->gaussian_sigma().value()](std::size_t at) {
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
            return variance / (variance + sigma * sigma);
        });
        narrowing = on_each_line([&](auto line) { return std::sqrt(share.at[line]); });
        middle = on_each_line([&](auto line) {
            return (1 - share.at[line]) * (peak.ln_r.at[line] - ln_r_.at[line]);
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

void StarPass::take_sides(const StarRule& rule) {
    const CompositeRule near(rule.orders[0]);
    const CompositeRule far(rule.orders[1]);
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

void StarPass::take_side(std::size_t order, bool near, const LineValues& low,
                         const LineValues& high, const auto& map) {
    if (std::ranges::equal(low.at, high.at, std::greater_equal{})) {
        return;
    }
    const CompositeRule rule(order);
    const LineValues falloff = near ? near_falloff_ : on_all_lines(far_falloff_);
    take_nodes(rule.size(), [&](std::size_t at) {
        const WeightedPoint node = rule[at];
        LineValues offsets;
        LineValues weights;
        for (std::size_t line = 0; line < LineValues::size; ++line) {
            const double width = high.at[line] - low.at[line];
            const auto [offset, stretch] = map(line, low.at[line] + width * node.position);
            offsets.at[line] = offset;
            weights.at[line] = node.weight * width * stretch *
                               branch_free::exp(-falloff.at[line] * offset * offset);
        }
        return std::pair{offsets, weights};
    });
    own_->scale = norm();
}

std::array<LineValues, 2> StarPass::window(const StarRule& rule) const {
    const DepthPeak peak = sightlines_->peak();
    const bool skewed = !workspace_.rate_model.densities[rule.component]->gaussian_depth();
    std::array<LineValues, 2> ends;
    kernels::vectorised(workspace_.path, [&, sigmas = static_cast<double>(rule.sigmas)] {
        kernels::for_each_line([&](std::size_t line) {
            const double middle = peak.ln_r.at[line] - ln_r_.at[line];
            const double half = sigmas * peak.sigma.at[line];
            // A Gaussian in r has a long tail toward the Sun.
            const double tail = branch_free::log(branch_free::clamp(1 - half, 1e-30, 1));
            ends[0].at[line] = middle + (skewed ? tail : -half);
            ends[1].at[line] = middle + half;
        });
    });
    return ends;
}

void StarPass::take_sides_on_peak(const StarRule& rule) {
    const std::array ends = window(rule);
    const double reach = spread_->reach();
    for (const Interval side : {Interval{-reach, 0}, {0, reach}}) {
        const auto edge = [&](const LineValues& end) {
            return on_each_line(
                [&](auto line) { return branch_free::clamp(end.at[line], side.min, side.max); });
        };
        take_side(rule.orders[0], side.min < 0, edge(ends[0]), edge(ends[1]),
                  [](std::size_t, double offset) { return std::pair{offset, 1.0}; });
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

void StarPass::take_sides_by_cusp() {
    // In a variable t, the offset from the line's nearest point to the centre is unit asinh(k sinh
    // t). It grows as sinh t near that point, on the scale of the distance there, and evenly
    // further out.
    constexpr double nodes_in_a_unit = 3;
    const double unit = 1.5 * std::min(0.1, 1 / std::sqrt(2 * far_falloff_));
    const double sun = workspace_.rate_model.model.sun_distance;
    LineValues nearest;
    LineValues k;
    for (std::size_t line = 0; line < LineValues::size; ++line) {
        const Vec3 u = lines_[line];
        // For a star far from the centre in depth, any nearer point serves, and overflows nothing.
        const double farthest = spread_->reach() + 20 * unit;
        nearest.at[line] =
            std::clamp(std::log(sun * std::max(u.x, 0.5)) - ln_r_.at[line], -farthest, farthest);
        k.at[line] = std::clamp(0.5 * std::hypot(u.y, u.z) / unit, 1e-9, 1.0);
    }
    const auto t_at = [&](double offset) {
        return on_each_line([&](auto line) {
            return std::asinh(std::sinh((offset - nearest.at[line]) / unit) / k.at[line]);
        });
    };
    const std::array edges{t_at(-spread_->reach()), t_at(0), t_at(spread_->reach())};
    for (std::size_t side = 0; side < 2; ++side) {
        LineValues widths = edges[side + 1];
        add_scaled(widths, -1, edges[side]);
        take_side(static_cast<std::size_t>(nodes_in_a_unit * std::ranges::max(widths.at)) + 2,
                  side == 0, edges[side], edges[side + 1], [&](std::size_t line, double t) {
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
