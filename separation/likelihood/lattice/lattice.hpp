// Weighted lines of sight that stand for a catalogue, at every resolution that is asked for.
// docs/lattice.md has the method.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <limits>
#include <span>
#include <vector>

#include "common/pulse.hpp"
#include "kernels/patch.hpp"
#include "separation/likelihood/lattice/depths.hpp"
#include "separation/model/coordinates.hpp"

namespace mws {

/// A star. Angles are in degrees.
struct Source {
    double longitude = 0;
    double latitude = 0;
    double magnitude = 0;
};

/// A point of a quadrature over one of several footprints.
struct SkySample {
    double longitude = 0;
    double latitude = 0;
    double area = 0;
    std::size_t footprint = 0;
};

struct Tiling {
    /// A tile's nodes along the latitude: 4, which suits a stripe, or 8.
    std::size_t across = 4;
    std::vector<SkySample> samples;
    /// Tiles that have samples can be halved down to this many degrees.
    double finest = std::numeric_limits<double>::infinity();
    Pulse pulse;
};

/// Threads may use it at once.
class Lattice : public Depths {
public:
    /// A tile's nodes along the longitude. Each four rows of them are a block of lines.
    static constexpr std::size_t along = 8;

    using NodeValues = std::vector<kernels::LineValues>;

    /// One footprint in a tile, by block.
    struct Coverage {
        std::size_t footprint;
        /// A polynomial's sum over the samples is its sum over these.
        NodeValues weights;
        /// Rougher, but never negative.
        NodeValues shares;
    };

    /// A box on the sky, which its two halves share between them unless it is a leaf.
    struct Tile {
        Interval longitude;
        Interval latitude;
        Cone cone;
        /// Its longer side, in radians.
        double size = 0;
        /// Among the sources, the samples and the leaves.
        kernels::IndexRange sources;
        kernels::IndexRange samples;
        kernels::IndexRange leaves;
        std::array<const Tile*, 2> halves{};
        /// Sources for each steradian and e-fold of distance, over all the lattice's sources.
        double density = 0;
        /// Of its samples.
        double area = 0;

        Lazy<std::vector<kernels::TileLines>> lines;
        std::array<Lazy<NodeValues>, magnitude_levels> weights;
        Lazy<NodeValues> counts;
        Lazy<std::vector<Coverage>> coverage;

        [[nodiscard]] std::size_t count() const { return sources.end - sources.first; }
    };

    /// The sources and samples lie within the box and the vision's magnitudes.
    Lattice(const kernels::StripeFrame& frame, Interval longitude, Interval latitude,
            MagnitudeKernel kernel, std::span<const Source> sources, Tiling tiling = {});

    [[nodiscard]] const Tile& root() const { return tiles_.front(); }
    [[nodiscard]] const std::vector<const Tile*>& leaves() const { return leaves_; }
    /// For each of the tiles' sources, its place among those that were given.
    [[nodiscard]] const std::vector<std::uint32_t>& origins() const { return origins_; }

    /// By block.
    [[nodiscard]] const std::vector<kernels::TileLines>& lines(const Tile& tile) const;
    /// By block, then magnitude node. A polynomial's sum over the sources is its sum over these.
    [[nodiscard]] const NodeValues& weights(const Tile& tile, std::size_t level) const;
    /// At level 0, with each source on its nearest node: rougher, but never negative.
    [[nodiscard]] const NodeValues& counts(const Tile& tile) const;
    [[nodiscard]] const std::vector<Coverage>& coverage(const Tile& tile) const;

private:
    const Tile* add_tile(std::array<Interval, 2> box, kernels::IndexRange sources,
                         kernels::IndexRange samples, std::span<const Source> given, int depth);
    template <class Share>
    NodeValues spread_sources(const Tile& tile, std::size_t level, Share share) const;

    kernels::StripeFrame frame_;
    Tiling tiling_;
    /// Over a tile, from 0 to 1.
    Panels along_{{0, 1}, 1, along};
    Panels across_;
    std::vector<std::uint32_t> origins_;
    std::vector<Source> sources_;
    std::deque<Tile> tiles_;
    std::vector<const Tile*> leaves_;
};

}  // namespace mws
