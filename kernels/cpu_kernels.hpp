// The entry points that each CPU path provides. They run on the caller's thread.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/density.hpp"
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

struct StepKernels;

struct CpuKernels {
    Moments (*sum_background)(const Background& background, const Rays& rays, bool gradient);
    Moments (*sum_stream)(const Stream& stream, const Rays& rays, bool gradient);
    void (*score_stars)(const StarField& stars, std::size_t first_block, std::size_t block_count,
                        const Mixture& mixture, double tolerance, const StarOutput& output);
    /// The path's own elementary functions, in place, so that their accuracy can be checked.
    void (*exp2)(double* values, std::size_t count);
    void (*log2)(double* values, std::size_t count);

    const StepKernels* floats;
    const StepKernels* doubles;
};

}  // namespace mws::kernels
