// Chooses the tiles and levels that resolve a mixture, and where the stars must be scored directly.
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
    /// Runs of leaves whose stars are scored one by one: no tile resolves them, or it costs more.
    std::vector<kernels::IndexRange> direct;
};

/// Plans Σ ln density over the sources, with an absolute error of about `nats`. `background_share`
/// is the smooth background's fraction of the mixture's weight.
TilePlan plan_for_sum(const Lattice& lattice, const kernels::Mixture& mixture,
                      double background_share, double nats);

/// A coarse plan at magnitude level 0, with no direct stars, which is enough for a Fisher matrix.
TilePlan plan_for_information(const Lattice& lattice, const kernels::Mixture& mixture);

}  // namespace mws
