// Finds, among many balls, the few that a test admits.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

#include "common/vec3.hpp"

namespace mws {

/// About a unit vector, it holds the directions within that chord.
struct Ball {
    Vec3 centre;
    double radius = 0;

    [[nodiscard]] bool meets(const Ball& other) const {
        const Vec3 apart = centre - other.centre;
        return dot(apart, apart) <= (radius + other.radius) * (radius + other.radius);
    }
};

class BallTree {
public:
    /// There must be at least one.
    explicit BallTree(const std::vector<Ball>& balls) : order_(balls.size()) {
        std::iota(order_.begin(), order_.end(), 0);
        nodes_.reserve(2 * balls.size() - 1);
        add(balls, 0, balls.size());
    }

    /// Calls `visit(index, ball)` for each ball that passes `admits`, until it returns true.
    /// `admits` must pass any ball that holds one which it passes.
    bool find(const auto& admits, const auto& visit) const {
        return find(0, 0, order_.size(), admits, visit);
    }

private:
    void add(const std::vector<Ball>& balls, std::size_t first, std::size_t end) {
        const auto place = [&](std::size_t at) {
            return order_.begin() + static_cast<std::ptrdiff_t>(at);
        };
        Vec3 low = balls[order_[first]].centre;
        Vec3 high = low;
        for (std::size_t at = first; at < end; ++at) {
            const Vec3 own = balls[order_[at]].centre;
            low = {std::min(low.x, own.x), std::min(low.y, own.y), std::min(low.z, own.z)};
            high = {std::max(high.x, own.x), std::max(high.y, own.y), std::max(high.z, own.z)};
        }
        Ball all{0.5 * (low + high)};
        for (std::size_t at = first; at < end; ++at) {
            const Ball& own = balls[order_[at]];
            all.radius = std::max(all.radius, length(own.centre - all.centre) + own.radius);
        }
        nodes_.push_back(all);
        if (end - first == 1) {
            return;
        }
        const auto axis = std::ranges::max({&Vec3::x, &Vec3::y, &Vec3::z}, {},
                                           [&](auto one) { return high.*one - low.*one; });
        const std::size_t middle = (first + end) / 2;
        std::ranges::nth_element(place(first), place(middle), place(end), {},
                                 [&](std::uint32_t ball) { return balls[ball].centre.*axis; });
        add(balls, first, middle);
        add(balls, middle, end);
    }

    bool find(std::size_t node, std::size_t first, std::size_t end, const auto& admits,
              const auto& visit) const {
        if (!admits(nodes_[node])) {
            return false;
        }
        const std::size_t middle = (first + end) / 2;
        return end - first == 1 ? visit(order_[first], nodes_[node])
                                : find(node + 1, first, middle, admits, visit) ||
                                      find(node + 2 * (middle - first), middle, end, admits, visit);
    }

    std::vector<std::uint32_t> order_;
    /// Each is followed by those of its first half, and then by those of its second.
    std::vector<Ball> nodes_;
};

}  // namespace mws
