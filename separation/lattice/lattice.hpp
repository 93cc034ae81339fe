// Weighted lines of sight that stand for a catalogue, at every resolution that is asked for.
// docs/lattice.md has the method.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <span>
#include <vector>

#include "common/gauss_rule.hpp"
#include "common/lazy.hpp"
#include "kernels/lattice.hpp"
#include "kernels/patch.hpp"
#include "separation/lattice/features.hpp"
#include "separation/lattice/panels.hpp"

namespace mws {

/// A star, or a sample of any other measure, such as a footprint. Angles are in degrees.
struct Source {
    double longitude = 0;
    double latitude = 0;
    double magnitude = 0;
    double weight = 1;
};

/// How a survey sees a density along any line of sight.
struct Vision {
    /// At one magnitude it sees the sum of these weights times the density at these distances.
    std::function<std::vector<WeightedPoint>(double magnitude)> points;
    Ends magnitudes;
    /// In magnitudes: the least width of the spread, and the spacing of its points.
    double spread = 0;
    double spacing = 0;
    /// The spread is cut off where the true distance is so many magnitudes nearer, at this share of
    /// its peak.
    double reach = 0;
    double cut_off = 0;
};

/// Threads may use it at once.
class Lattice {
public:
    /// Nodes in a tile along the longitude and the latitude, and in a panel of either depth.
    static constexpr std::size_t along = 8;
    static constexpr std::size_t across = 4;
    static constexpr std::size_t order = 8;
    /// Each level halves the panels of the one before.
    static constexpr std::size_t magnitude_levels = 4;
    static constexpr std::size_t distance_levels = 5;

    using NodeValues = std::vector<kernels::LineValues>;

    /// A box on the sky, which its two halves share between them unless it is a leaf.
    struct Tile {
        Ends longitude;
        Ends latitude;
        Cone cone;
        /// In `sources`, and among the leaves.
        kernels::IndexRange sources;
        kernels::IndexRange leaves;
        std::array<const Tile*, 2> halves{};
        /// Sources for each steradian and e-fold of distance, over all the lattice's sources.
        double density = 0;

        Lazy<kernels::TileLines> lines;
        std::array<Lazy<NodeValues>, magnitude_levels> weights;
        Lazy<NodeValues> counts;

        [[nodiscard]] std::size_t count() const { return sources.end - sources.first; }
    };

    /// The sources lie within the box and the vision's magnitudes.
    Lattice(const kernels::StripeFrame& frame, Ends longitude, Ends latitude, Vision vision,
            std::span<const Source> sources);

    [[nodiscard]] const Vision& vision() const { return vision_; }
    [[nodiscard]] const Tile& root() const { return tiles_.front(); }
    [[nodiscard]] const std::vector<const Tile*>& leaves() const { return leaves_; }
    /// For each of the tiles' sources, its place among those that were given.
    [[nodiscard]] const std::vector<std::uint32_t>& origins() const { return origins_; }

    [[nodiscard]] const Panels& magnitudes(std::size_t level) const { return magnitudes_[level]; }
    /// Positions are the magnitudes that a star would have there without the spread.
    [[nodiscard]] const Panels& distances(std::size_t level) const { return distances_[level]; }
    /// What the survey sees of a density of 1 per cubic distance, at a middling magnitude.
    [[nodiscard]] double response() const { return response_; }
    /// The true distances that it reaches.
    [[nodiscard]] Ends reach() const { return reach_; }

    [[nodiscard]] const kernels::TileLines& lines(const Tile& tile) const;
    /// By magnitude node. A polynomial's sum over the sources is its sum over these.
    [[nodiscard]] const NodeValues& weights(const Tile& tile, std::size_t level) const;
    /// At level 0, with each source on its nearest node: rougher, but never negative.
    [[nodiscard]] const NodeValues& counts(const Tile& tile) const;
    [[nodiscard]] const kernels::Convolution& convolution(std::size_t magnitude_level,
                                                          std::size_t distance_level) const;

private:
    const Tile* add_tile(Ends longitude, Ends latitude, kernels::IndexRange range,
                         std::span<const Source> given, int depth);
    template <class Share>
    NodeValues spread_sources(const Tile& tile, std::size_t level, Share share) const;

    kernels::StripeFrame frame_;
    Vision vision_;
    double response_ = 0;
    Ends reach_;
    std::vector<Panels> magnitudes_;
    std::vector<Panels> distances_;
    /// Over a tile, from 0 to 1.
    Panels along_{{0, 1}, 1, along};
    Panels across_{{0, 1}, 1, across};
    std::vector<std::uint32_t> origins_;
    std::vector<Source> sources_;
    std::deque<Tile> tiles_;
    std::vector<const Tile*> leaves_;
    std::array<Lazy<kernels::Convolution>, magnitude_levels * distance_levels> convolutions_;
};

}  // namespace mws
