// The entry points that each CPU path provides. They run on the caller's thread.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/density.hpp"
#include "kernels/lattice.hpp"
#include "kernels/patch.hpp"
#include "kernels/stars.hpp"

namespace mws::kernels {

/// Consecutive directions of a patch, with all its radial nodes.
struct Rays {
    const StripeFrame* frame;
    Patch patch;
    std::uint64_t first;
    std::size_t count;
};

/// Where a pass over star blocks adds its sums. What is null is not computed.
struct StarOutput {
    /// Of log10 of the total share.
    double* total = nullptr;
    /// By component, of log10 of its share.
    double* components = nullptr;
    /// By component, of the moments of its share, divided by the star's total share.
    Moments* moments = nullptr;
    /// Not a sum: each share, at [(block * components + component) * StarBlock::size + star].
    double* shares = nullptr;
};

/// One kind of component in a tile of the lattice. The lists are by magnitude.
template <class Component>
struct TileKernels {
    /// Adds what the survey sees of it.
    void (*see)(const Component& density, const TileLines& tile, const Sight& sight,
                LineValues* seen);
    /// The moments of that, summed with those weights.
    Moments (*trace)(const Component& density, const TileLines& tile, const Sight& sight,
                     const LineValues* influence);
};

struct CpuKernels {
    Moments (*sum_background)(const Background& background, const Rays& rays, bool gradient);
    Moments (*sum_stream)(const Stream& stream, const Rays& rays, bool gradient);
    void (*score_stars)(const StarField& stars, std::size_t first_block, std::size_t block_count,
                        const Mixture& mixture, double tolerance, const StarOutput& output);
    /// The path's own elementary functions, in place, so that their accuracy can be checked.
    void (*exp2)(double* values, std::size_t count);
    void (*log2)(double* values, std::size_t count);

    TileKernels<Background> background_in_tile;
    TileKernels<Stream> stream_in_tile;
    /// The weighted sum of log10 of `seen`. For `influence`, replaces that by the weight over it.
    double (*weigh_tile)(LineValues* seen, const LineValues* weights, std::size_t magnitudes,
                         bool influence);
    /// Adds to the lower triangle of `sums` the products of the fields, each over `total`, summed
    /// with the weights `counts`. It spoils the fields.
    void (*add_tile_products)(LineValues* fields, std::size_t count, std::size_t magnitudes,
                              const LineValues* total, const LineValues* counts, double* sums);

    /// Sets those rows of `out`, both ends even. `in` begins at the first of the columns.
    void (*multiply_band)(const BandMatrix& matrix, IndexRange rows, IndexRange columns,
                          const LineValues* in, LineValues* out);
    /// On each line, the sum over the rows of one times other.
    void (*sum_products)(const LineValues* one, const LineValues* other, std::size_t rows,
                         LineValues& sums);
};

}  // namespace mws::kernels
