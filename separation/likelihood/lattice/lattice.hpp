// Tiles of the sky, whose weighted lines of sight stand for a tracer's stars and for its footprint,
// at every resolution that is asked for. docs/engine.md has the method.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "common/pulse.hpp"
#include "separation/likelihood/lattice/depths.hpp"
#include "separation/likelihood/selection/exposure.hpp"

namespace mws::survey {

/// A star that counts, with the field that has it.
struct CountedStar {
    Vec3 direction;
    double magnitude;
    std::uint32_t field;
    /// Its place in Catalogue::kept.
    std::uint32_t place;
    /// In degrees, in the frame of its lattice.
    float longitude;
    float latitude;
};

/// One field's solid angle on each line of a block.
struct Coverage {
    std::size_t field;
    kernels::LineValues areas;
    /// Only if the field is patchy.
    std::shared_ptr<Exposure> exposure;
};

/// Threads may use it at once.
class Lattice {
public:
    /// The number of a tile's nodes in longitude. Four such rows make a block of 32 lines.
    static constexpr std::size_t along = 8;
    static constexpr std::size_t block_rows = kernels::LineValues::size / along;

    /// By block, and then by node in magnitude. For a polynomial f, Σ f over a tile's stars =
    /// Σ weight × f over the nodes.
    struct Weights {
        kernels::Constants rows;
        double total;
    };

    /// A box on the sky, which its two halves share between them unless it is a leaf.
    struct Tile {
        Interval longitude;
        Interval latitude;
        Cone cone;
        /// Its sides along the longitude and the latitude, in radians.
        double length = 0;
        double height = 0;
        /// Its ranges in the stars and in `samples()`.
        kernels::IndexRange stars;
        kernels::IndexRange samples;
        std::array<const Tile*, 2> halves{};
        /// The solid angle of its samples, in steradians.
        double area = 0;

        Lazy<std::vector<kernels::TileLines>> lines;
        std::array<Lazy<Weights>, Depths::magnitude_levels> weights;
        Lazy<std::vector<std::vector<Coverage>>> coverage;

        [[nodiscard]] bool is_leaf() const { return halves[0] == nullptr; }
    };

    /// A sample of the footprint, by its index in the Sampling.
    struct Sample {
        double longitude;
        double latitude;
        std::size_t origin;
    };

    /// It orders the stars so that neighbours follow one another. Its arguments must outlive it.
    /// `profiles` are by sample, and `star_weights` by a star's place. Each may be empty.
    Lattice(const Depths& depths, const Sampling& sampling, std::span<const Profile> profiles,
            std::span<CountedStar> stars, std::span<const float> star_weights, const Pulse& pulse);

    [[nodiscard]] const Tile& root() const { return tiles_.front(); }
    /// The number of a tile's nodes in latitude: 4 in a stripe, and otherwise 8.
    [[nodiscard]] std::size_t across() const { return across_.size(); }
    [[nodiscard]] std::size_t blocks() const {
        return along * across() / kernels::LineValues::size;
    }
    [[nodiscard]] const std::vector<Sample>& samples() const { return samples_; }
    /// Where that sample of the Sampling is in `samples()`.
    [[nodiscard]] std::size_t place_of_sample(std::size_t origin) const { return places_[origin]; }

    /// The directions of the tile's lines of sight, by block.
    [[nodiscard]] const std::vector<kernels::TileLines>& lines(const Tile& tile) const;
    [[nodiscard]] const Weights& weights(const Tile& tile, std::size_t level,
                                         const kernels::CpuPath& path) const;
    /// By block. For a polynomial f, ∫ f over a field's part of the tile = Σ area × f over the
    /// lines.
    [[nodiscard]] const std::vector<std::vector<Coverage>>& coverage(
        const Tile& tile, const kernels::CpuPath& path) const;

private:
    const Tile* add_tile(std::array<Interval, 2> box, kernels::IndexRange stars,
                         kernels::IndexRange samples, const Pulse& pulse);

    const Depths& depths_;
    const Sampling& sampling_;
    std::span<const Profile> profiles_;
    std::span<CountedStar> stars_;
    std::span<const float> star_weights_;
    kernels::StripeFrame frame_;
    /// A tile's nodes in longitude and in latitude, on the interval from 0 to 1.
    Panels along_{{0, 1}, 1, along};
    Panels across_ = along_;
    std::vector<Sample> samples_;
    std::vector<std::size_t> places_;
    std::deque<Tile> tiles_;
};

}  // namespace mws::survey
