#include "separation/workunit/quadrature/rule_tree.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace mws {

template <class Node>
RuleTree<Node>::RuleTree(std::vector<WeightedPoint> points, std::span<const Node> nodes,
                         NodeAt node_at)
    : points_(std::move(points)),
      nodes_(nodes),
      node_at_(std::move(node_at)),
      root_(*this, 0, points_.size()) {}

template <class Node>
RuleTree<Node>::Run::Run(const RuleTree& tree, std::size_t first, std::size_t count)
    : tree_(tree),
      first_(first),
      count_(count),
      half_length_((points().back().position - points().front().position) / 2) {
    const double weight = std::transform_reduce(points().begin(), points().end(), 0.0, std::plus(),
                                                std::mem_fn(&WeightedPoint::weight));
    middle_ = tree.node_at_({points().front().position + half_length_, std::abs(weight)});
}

template <class Node>
std::span<const WeightedPoint> RuleTree<Node>::Run::points() const {
    return std::span(tree_.points_).subspan(first_, count_);
}

template <class Node>
const typename RuleTree<Node>::Run& RuleTree<Node>::Run::half(std::size_t side) const {
    return halves_[side].get([&] {
        const auto run = points();
        const auto above = std::ranges::upper_bound(run, run.front().position + half_length_, {},
                                                    &WeightedPoint::position);
        const std::size_t lower = std::clamp<std::size_t>(above - run.begin(), 1, count_ - 1);
        return side == 0 ? Run(tree_, first_, lower) : Run(tree_, first_ + lower, count_ - lower);
    });
}

template <class Node>
const Recurrence& RuleTree<Node>::Run::recurrence() const {
    return recurrence_.get([&] {
        // A shorter run's polynomials fit in the first-level cache.
        constexpr std::size_t long_run = 1024;
        if (count_ <= long_run || half_length_ == 0) {
            return Recurrence(points(), max_rule_order);
        }
        return Recurrence(half(0).recurrence(), half(1).recurrence(), max_rule_order);
    });
}

template <class Node>
std::span<const Node> RuleTree<Node>::Run::nodes(std::size_t order) const {
    const std::size_t rounded = rule_order_for(std::max<std::size_t>(order, 1));
    if (rounded > max_rule_order || rounded >= count_) {
        return tree_.nodes_.subspan(first_, count_);
    }
    return rules_[rounded / 2 - 1].get([&] {
        std::vector<Node> rule;
        rule.reserve(rounded);
        std::ranges::transform(recurrence().gauss_rule(rounded), std::back_inserter(rule),
                               std::cref(tree_.node_at_));
        return rule;
    });
}

template class RuleTree<kernels::RadialNode>;
template class RuleTree<kernels::AngleNode>;

}  // namespace mws
