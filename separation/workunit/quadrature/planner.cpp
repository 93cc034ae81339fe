#include "separation/workunit/quadrature/planner.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>
#include <queue>
#include <variant>
#include <vector>

#include "separation/workunit/quadrature/density_bounds.hpp"

namespace mws {
namespace {

/// Visiting this many points costs about as much as planning their two halves.
constexpr double points_worth_halving = 1024;

/// exp() of anything smaller underflows to 0.
constexpr double log_underflow = -745;

/// The longest axis among those that `eligible` accepts and that can be halved.
template <class Eligible>
std::optional<std::size_t> longest_axis(const Box& box, Eligible eligible) {
    const PerAxis sides = box.half_sides();
    std::optional<std::size_t> longest;
    for (std::size_t axis = 0; axis < 3; ++axis) {
        if (box.counts()[axis] > 1 && eligible(axis) &&
            (!longest || sides[axis] > sides[*longest])) {
            longest = axis;
        }
    }
    return longest;
}

std::optional<std::size_t> longest_axis(const Box& box) {
    return longest_axis(box, [](std::size_t /*axis*/) { return true; });
}

/// Finds a lower bound on the sum, against which every box's error is measured. It is the largest
/// lower bound of any box met on the way to the heaviest, so a poor search costs time only.
template <class Component>
class FloorSearch {
public:
    explicit FloorSearch(const Component& density) : density_(density) {}

    double log_floor(std::span<const Box> roots) {
        std::priority_queue<Weighed> open;
        for (const Box& root : roots) {
            open.push(weigh(root));
        }
        // The search stops when it could raise ln floor by at most this, which saves few nodes.
        constexpr double close_enough = 9;
        constexpr unsigned max_steps = 1U << 16;
        for (unsigned step = 1; step < max_steps && !open.empty(); ++step) {
            const Weighed heaviest = open.top();
            open.pop();
            if (!(heaviest.log_sum.max > log_floor_ + close_enough)) {
                break;
            }
            if (std::has_single_bit(step)) {
                descend(heaviest);
            }
            if (const auto axis = longest_axis(heaviest.box)) {
                open.push(weigh(heaviest.box.half(*axis, 0)));
                open.push(weigh(heaviest.box.half(*axis, 1)));
            }
        }
        return log_floor_;
    }

private:
    struct Weighed {
        Box box;
        Interval log_sum;
        bool operator<(const Weighed& other) const { return log_sum.max < other.log_sum.max; }
    };

    Weighed weigh(const Box& box) {
        const double log_weight = std::log(box.weight());
        const auto [low, high] = log_density(density_, box);
        log_floor_ = std::max(log_floor_, log_weight + low);
        return {box, {log_weight + low, log_weight + high}};
    }

    /// Follows the heavier half for as long as that could raise the floor.
    void descend(Weighed at) {
        while (at.log_sum.max > log_floor_ + 1) {
            const auto axis = longest_axis(at.box);
            if (!axis) {
                return;
            }
            const Weighed lower = weigh(at.box.half(*axis, 0));
            const Weighed upper = weigh(at.box.half(*axis, 1));
            at = std::max(lower, upper);
        }
    }

    const Component& density_;
    double log_floor_ = log_underflow;
};

/// Drops the box, gives it rules or halves it, so that its error is at most exp(log_error).
template <class Component>
void plan_box(const Component& density, const Box& box, double log_error,
              const kernels::PatchSink& sink) {
    const std::optional<PerAxis> needed =
        needed_orders(density, box, log_error - std::log(box.weight()));
    if (!needed) {
        return;
    }
    const PerAxis& needs = *needed;
    const auto resolved = [&](std::size_t axis) { return needs[axis] <= max_rule_order; };
    const std::array<std::size_t, 3> counts = box.counts();
    std::array<std::size_t, 3> orders = counts;
    double points = 1;
    for (std::size_t axis = 0; axis < 3; ++axis) {
        if (resolved(axis)) {
            const auto order = static_cast<std::size_t>(std::max(needs[axis], 0.0) + 0.999);
            orders[axis] = std::min(counts[axis], rule_order_for(std::max<std::size_t>(order, 1)));
        }
        points *= static_cast<double>(orders[axis]);
    }
    // A box that no rule resolves is halved until it is cheap enough to sum point by point.
    const auto axis = longest_axis(box, std::not_fn(resolved));
    if (!axis || points <= points_worth_halving) {
        sink(box.patch(orders));
        return;
    }
    plan_box(density, box.half(*axis, 0), log_error, sink);
    plan_box(density, box.half(*axis, 1), log_error, sink);
}

bool worth_planning(const Grid& grid) {
    // Building the radial rules costs as much as visiting some fifty directions.
    constexpr std::uint64_t few_directions = 64;
    constexpr std::uint64_t few_points = 50'000;
    return grid.whole().directions() > few_directions && grid.whole().points() > few_points;
}

}  // namespace

void plan_sum(const kernels::StripeFrame& frame, const Grid& grid, const kernels::Density& density,
              double tolerance, const kernels::PatchSink& sink) {
    if (tolerance == 0 || !worth_planning(grid)) {
        sink(grid.whole());
        return;
    }
    std::vector<Box> roots;
    for (const RadialTree& tree : grid.radial->trees()) {
        roots.emplace_back(frame, tree.root(), grid.mu.tree().root(), grid.nu.tree().root());
    }
    std::visit(
        [&](const auto& component) {
            const double log_error = FloorSearch(component).log_floor(roots) + std::log(tolerance);
            for (const Box& root : roots) {
                plan_box(component, root, std::max(log_error, log_underflow), sink);
            }
        },
        density);
}

}  // namespace mws
