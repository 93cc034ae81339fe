// One axis of the grid as a tree of runs of neighbouring points, each with Gauss rules of its own.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "common/gauss_rule.hpp"
#include "common/lazy.hpp"
#include "kernels/patch.hpp"

namespace mws {

inline constexpr std::size_t max_rule_order = 32;

/// The order of the rule that serves a need for `order` nodes. Few orders mean few rules to build.
constexpr std::size_t rule_order_for(std::size_t order) {
    const std::size_t step = order <= 16 ? 2 : 4;
    return (order + step - 1) / step * step;
}

/// Runs and rules are built when first asked for, and kept: they depend on the area alone.
template <class Node>
class RuleTree {
public:
    using NodeAt = std::function<Node(const WeightedPoint&)>;

    class Run {
    public:
        Run(const RuleTree& tree, std::size_t first, std::size_t count);

        [[nodiscard]] std::size_t count() const { return count_; }
        /// Half the distance from the first point to the last.
        [[nodiscard]] double half_length() const { return half_length_; }
        /// A node halfway between the run's ends, with the absolute value of its total weight.
        [[nodiscard]] const Node& middle() const { return middle_; }

        /// The run below (0) or above (1) the middle. It needs two points or more.
        [[nodiscard]] const Run& half(std::size_t side) const;
        /// A Gauss rule of at least `order` nodes. The run's own points are returned instead if
        /// they are no more than that, or if the order exceeds max_rule_order.
        [[nodiscard]] std::span<const Node> nodes(std::size_t order) const;

    private:
        [[nodiscard]] std::span<const WeightedPoint> points() const;
        [[nodiscard]] const Recurrence& recurrence() const;

        const RuleTree& tree_;
        std::size_t first_;
        std::size_t count_;
        double half_length_;
        Node middle_;
        std::array<Lazy<Run>, 2> halves_;
        Lazy<Recurrence> recurrence_;
        std::array<Lazy<std::vector<Node>>, max_rule_order / 2> rules_;
    };

    /// `points` ascend and their weights have one sign; `nodes` are `node_at` of each.
    RuleTree(std::vector<WeightedPoint> points, std::span<const Node> nodes, NodeAt node_at);
    RuleTree(const RuleTree&) = delete;
    RuleTree& operator=(const RuleTree&) = delete;

    [[nodiscard]] const Run& root() const { return root_; }

private:
    std::vector<WeightedPoint> points_;
    std::span<const Node> nodes_;
    NodeAt node_at_;
    Run root_;
};

using RadialTree = RuleTree<kernels::RadialNode>;
using AngleTree = RuleTree<kernels::AngleNode>;

}  // namespace mws
