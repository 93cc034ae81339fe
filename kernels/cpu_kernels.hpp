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
    /// Σ log10 of the total share.
    double* total = nullptr;
    /// Σ log10 of each component's share.
    double* components = nullptr;
    /// For each component, Σ of its share's moments / the star's total share.
    Moments* moments = nullptr;
    /// Not a sum: each share, at [(block * components + component) * StarBlock::size + star].
    double* shares = nullptr;
};

/// The kernels for one kind of component in a tile of the lattice. Arrays are by magnitude node.
template <class Component>
struct TileKernels {
    /// Adds the component's observed density to `seen`.
    void (*see)(const Component& density, const TileLines& tile, const Sight& sight,
                LineValues* seen);
    /// The adjoint of `see`: Σ influence × the moments of the observed density.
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
    /// Returns Σ weight × log10(seen). With `influence`, it also replaces seen by weight / seen.
    double (*weigh_tile)(LineValues* seen, const LineValues* weights, std::size_t magnitudes,
                         bool influence);
    /// Adds Σ counts × f_i f_j / total^2 to the lower triangle of `sums`, for the `count` fields f.
    /// It overwrites the fields.
    void (*add_tile_products)(LineValues* fields, std::size_t count, std::size_t magnitudes,
                              const LineValues* total, const LineValues* counts, double* sums);

    /// out = matrix × in, for `rows`, whose ends are even. in[0] belongs to the first of `columns`.
    void (*multiply_band)(const BandMatrix& matrix, IndexRange rows, IndexRange columns,
                          const LineValues* in, LineValues* out);
    /// Sets sums = Σ one[row] × other[row], on each line.
    void (*sum_products)(const LineValues* one, const LineValues* other, std::size_t rows,
                         LineValues& sums);
};

}  // namespace mws::kernels
