// For one mixture: which tiles serve, at which levels, and where the stars themselves are needed.
#pragma once

#include <cstddef>
#include <vector>

#include "kernels/stars.hpp"
#include "separation/likelihood/lattice/lattice.hpp"

namespace mws {

struct TilePlan {
    struct Part {
        std::size_t component;
        kernels::Sight sight;
    };
    struct Visit {
        const Lattice::Tile* tile;
        std::size_t magnitude_level;
        /// The components that are not negligible there.
        std::vector<Part> parts;
    };

    std::vector<Visit> visits;
    /// Runs of leaves that no tile resolves, or whose stars cost less.
    std::vector<kernels::IndexRange> direct;
};

/// For a sum of the logarithm over the sources that is right to about `nats`. The smooth
/// background has that share of the mixture's weight.
TilePlan plan_for_sum(const Lattice& lattice, const kernels::Mixture& mixture,
                      double background_share, double nats);

/// Coarse, at magnitude level 0, and of tiles alone: enough for a Fisher matrix.
TilePlan plan_for_information(const Lattice& lattice, const kernels::Mixture& mixture);

}  // namespace mws
