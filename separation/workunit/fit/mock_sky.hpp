// The cells in which a mock's stars are drawn, and how the survey sees a star there.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "common/random.hpp"
#include "kernels/density.hpp"
#include "separation/model/selection/turnoff.hpp"
#include "separation/workunit/model/stripe_area.hpp"

namespace mws::mock_sky {

inline constexpr std::size_t mu_cells = 256;
inline constexpr std::size_t nu_cells = 4;
inline constexpr std::size_t distance_cells = 192;
/// Covers what sampling a smooth function's maximum misses.
inline constexpr double envelope_margin = 1.05;
inline constexpr std::size_t magnitude_samples = 256;

/// Draws indices in proportion to their weights.
class WeightedChoice {
public:
    void add(double weight) { running_.push_back(total() + weight); }
    [[nodiscard]] double total() const { return running_.empty() ? 0 : running_.back(); }

    /// The weight of the indices below that one.
    [[nodiscard]] double below(std::size_t index) const {
        return index == 0 ? 0 : running_[index - 1];
    }

    /// One of those from `first` up to `end`.
    std::size_t draw(Random& random, std::size_t first, std::size_t end) const {
        const double drawn = random.uniform(below(first), below(end));
        return std::upper_bound(&running_[first], &running_[end - 1], drawn) - running_.data();
    }
    std::size_t draw(Random& random) const { return draw(random, 0, running_.size()); }

private:
    std::vector<double> running_;
};

/// In units of the first grid's cells: x runs along mu, y along nu and z along the distance.
struct Cell {
    Vec3 corner;
    double size = 1;
    /// The nodes of the convolution that may put its stars into the footprint.
    std::size_t first_node = 0;
    std::size_t end_node = 0;
    double ceiling = 0;
    double weight = 0;
};

/// What is common to all components.
class Sky {
public:
    struct Position {
        double r;
        Vec3 direction;

        [[nodiscard]] Vec3 point() const { return kernels::sun + r * direction; }
    };

    explicit Sky(const Model& model)
        : area_(model.areas.front()),
          frame_(stripe_frame(model.wedge)),
          footprint_(model),
          selection_(model) {
        // Beyond one turn the directions repeat.
        area_.mu.max = std::min(area_.mu.max, area_.mu.min + 360);
        for (const TurnoffSelection::Node& node : selection_.nodes()) {
            nodes_.add(node.weight / std::pow(node.ratio, 3));
        }
        const double nearest = seen_.min * selection_.nodes().front().ratio;
        const double farthest = seen_.max * selection_.nodes().back().ratio;
        for (std::size_t edge = 0; edge <= distance_cells; ++edge) {
            const double r =
                nearest * std::pow(farthest / nearest, static_cast<double>(edge) / distance_cells);
            cubed_edges_.push_back(r * r * r);
        }
        for (std::size_t sample = 0; sample <= magnitude_samples; ++sample) {
            const double distance =
                distance_at(std::lerp(area_.magnitude.min, area_.magnitude.max,
                                      static_cast<double>(sample) / magnitude_samples));
            norm_ceiling_ = std::max(norm_ceiling_, envelope_margin * selection_.at(distance).norm);
            offset_ceiling_ = std::max(offset_ceiling_, envelope_margin * offset_at(distance));
        }
    }

    [[nodiscard]] std::vector<Cell> first_cells() const {
        std::vector<Cell> cells;
        cells.reserve(mu_cells * nu_cells * distance_cells);
        for (std::size_t column = 0; column < mu_cells; ++column) {
            for (std::size_t row = 0; row < nu_cells; ++row) {
                for (std::size_t shell = 0; shell < distance_cells; ++shell) {
                    cells.push_back(
                        {{1.0 * column, 1.0 * row, 1.0 * shell}, 1, 0, selection_.nodes().size()});
                }
            }
        }
        return cells;
    }

    /// `along` runs from 0 to 1 in each of mu, nu and r, evenly in volume.
    [[nodiscard]] Position position(const Cell& cell, Vec3 along) const {
        const Vec3 at = cell.corner + cell.size * along;
        const double mu = std::lerp(area_.mu.min, area_.mu.max, at.x / mu_cells);
        const double nu = degrees(std::asin(std::lerp(
            std::sin(radians(area_.nu.min)), std::sin(radians(area_.nu.max)), at.y / nu_cells)));
        return {std::cbrt(cubed_distance(cell, along.z)), stripe_direction(frame_, mu, nu)};
    }

    /// Its volume times its nodes' share, up to a factor that all cells have.
    [[nodiscard]] double measure(const Cell& cell) const {
        return cell.size * cell.size * (cubed_distance(cell, 1) - cubed_distance(cell, 0)) *
               ((nodes_.below(cell.end_node) - nodes_.below(cell.first_node)) / nodes_.total());
    }

    /// Leaves the cell only the nodes that put some of it into the area, and none within a cut.
    void narrow_nodes(Cell& cell) const {
        const auto nodes = selection_.nodes();
        const Position near = position(cell, {0, 0, 0});
        const Position far = position(cell, {1, 1, 1});
        const auto nodes_below = [&](double ratio) {
            return std::ranges::lower_bound(nodes, ratio, {}, &TurnoffSelection::Node::ratio) -
                   nodes.begin();
        };
        cell.first_node = nodes_below(near.r / seen_.max);
        cell.end_node = nodes_below(far.r / seen_.min);
        if (cell.first_node < cell.end_node &&
            std::ranges::any_of(
                footprint_.cuts(),
                [&](const AreaTest& cut) {
                    return cut.holds(
                               near.direction,
                               std::max(seen_.min, near.r / nodes[cell.end_node - 1].ratio)) &&
                           cut.holds(far.direction,
                                     std::min(seen_.max, far.r / nodes[cell.first_node].ratio));
                })) {
            cell.end_node = cell.first_node;
        }
    }

    /// The apparent distance of a star there, if the survey records it.
    std::optional<double> observe(const Cell& cell, const Position& position,
                                  Random& random) const {
        const TurnoffSelection::Node& node =
            selection_.nodes()[nodes_.draw(random, cell.first_node, cell.end_node)];
        const double distance = position.r / node.ratio;
        if (footprint_.covers(position.direction, distance) &&
            random.uniform(0, norm_ceiling_ * node.weight) <
                TurnoffSelection::weight(node, selection_.at(distance))) {
            return distance;
        }
        return {};
    }

    /// The quadratic term as a density that is the same at every node.
    [[nodiscard]] double offset_at(double distance) const {
        const double term = selection_.quadratic_term(distance);
        if (term == 0) {
            return 0;
        }
        const TurnoffSelection::AtDistance here = selection_.at(distance);
        double weights = 0;
        for (const TurnoffSelection::Node& node : selection_.nodes()) {
            weights += TurnoffSelection::weight(node, here);
        }
        return term / weights;
    }

    [[nodiscard]] double offset_ceiling() const { return offset_ceiling_; }

private:
    [[nodiscard]] double cubed_distance(const Cell& cell, double along) const {
        const auto shell = static_cast<std::size_t>(cell.corner.z);
        return std::lerp(cubed_edges_[shell], cubed_edges_[shell + 1],
                         cell.corner.z - static_cast<double>(shell) + cell.size * along);
    }

    Area area_;
    /// The apparent distances.
    Interval seen_{distance_at(area_.magnitude.min), distance_at(area_.magnitude.max)};
    kernels::StripeFrame frame_;
    StripeArea footprint_;
    TurnoffSelection selection_;
    WeightedChoice nodes_;
    std::vector<double> cubed_edges_;
    double norm_ceiling_ = 0;
    double offset_ceiling_ = 0;
};

}  // namespace mws::mock_sky
