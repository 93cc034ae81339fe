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

/// A node of a quadrature over one of several footprints. `area` is its weight, in steradians.
struct SkySample {
    double longitude = 0;
    double latitude = 0;
    double area = 0;
    std::size_t footprint = 0;
};

struct Tiling {
    /// The number of a tile's nodes in latitude: 4, which suits a stripe, or 8.
    std::size_t across = 4;
    std::vector<SkySample> samples;
    /// Tiles that have samples can be halved down to this many degrees.
    double finest = std::numeric_limits<double>::infinity();
    Pulse pulse;
};

/// Threads may use it at once.
class Lattice : public Depths {
public:
    /// The number of a tile's nodes in longitude. Four such rows make a block of 32 lines.
    static constexpr std::size_t along = 8;

    using NodeValues = std::vector<kernels::LineValues>;

    /// One footprint's quadrature weights on a tile's lines, by block.
    struct Coverage {
        std::size_t footprint;
        /// For a polynomial f, Σ area × f over the samples = Σ weight × f over the lines.
        NodeValues weights;
        /// Weights from linear interpolation, which are less exact but never negative.
        NodeValues shares;
    };

    /// A box on the sky, which its two halves share between them unless it is a leaf.
    struct Tile {
        Interval longitude;
        Interval latitude;
        Cone cone;
        /// The tile's longer side, in radians.
        double size = 0;
        /// The tile's ranges in the lattice's lists of sources, samples and leaves.
        kernels::IndexRange sources;
        kernels::IndexRange samples;
        kernels::IndexRange leaves;
        std::array<const Tile*, 2> halves{};
        /// The fraction of all sources that it holds, per steradian and e-fold of distance.
        double density = 0;
        /// The solid angle of the tile's samples, in steradians.
        double area = 0;

        Lazy<std::vector<kernels::TileLines>> lines;
        std::array<Lazy<NodeValues>, magnitude_levels> weights;
        Lazy<NodeValues> counts;
        Lazy<std::vector<Coverage>> coverage;

        [[nodiscard]] std::size_t count() const { return sources.end - sources.first; }
    };

    /// The sources and samples must lie within the box and the kernel's magnitudes.
    Lattice(const kernels::StripeFrame& frame, Interval longitude, Interval latitude,
            MagnitudeKernel kernel, std::span<const Source> sources, Tiling tiling = {});

    [[nodiscard]] const Tile& root() const { return tiles_.front(); }
    [[nodiscard]] const std::vector<const Tile*>& leaves() const { return leaves_; }
    /// For each source in the tiles' order, its index in the list that was given.
    [[nodiscard]] const std::vector<std::uint32_t>& origins() const { return origins_; }

    /// The directions of the tile's lines of sight, by block.
    [[nodiscard]] const std::vector<kernels::TileLines>& lines(const Tile& tile) const;
    /// Indexed by block, then magnitude node. For a polynomial f, Σ f over the tile's sources =
    /// Σ weight × f over the nodes.
    [[nodiscard]] const NodeValues& weights(const Tile& tile, std::size_t level) const;
    /// Weights at level 0 with each source on its nearest node: less exact, but never negative.
    [[nodiscard]] const NodeValues& counts(const Tile& tile) const;
    [[nodiscard]] const std::vector<Coverage>& coverage(const Tile& tile) const;

private:
    const Tile* add_tile(std::array<Interval, 2> box, kernels::IndexRange sources,
                         kernels::IndexRange samples, std::span<const Source> given, int depth);
    template <class Share>
    NodeValues spread_sources(const Tile& tile, std::size_t level, Share share) const;

    kernels::StripeFrame frame_;
    Tiling tiling_;
    /// A tile's nodes in longitude and in latitude, on the interval from 0 to 1.
    Panels along_{{0, 1}, 1, along};
    Panels across_;
    std::vector<std::uint32_t> origins_;
    std::vector<Source> sources_;
    std::deque<Tile> tiles_;
    std::vector<const Tile*> leaves_;
};

}  // namespace mws
