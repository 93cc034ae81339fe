// Compiled once for each instruction set.

#include "kernels/cpu_kernels.hpp"
#include "kernels/simd/ray_sums.hpp"
#include "kernels/simd/star_pass.hpp"

namespace mws::kernels::MWS_ISA {
namespace {

template <template <bool> class DensityLines, class Component>
Moments sum(const Component& density, const Rays& rays, bool gradient) {
    [[maybe_unused]] const native::SubnormalsFlushed flushed;
    return gradient ? sum_rays<DensityLines, true>(density, rays)
                    : sum_rays<DensityLines, false>(density, rays);
}

void score_stars(const StarField& stars, std::size_t first_block, std::size_t block_count,
                 const Mixture& mixture, double tolerance, const StarOutput& output) {
    [[maybe_unused]] const native::SubnormalsFlushed flushed;
    const auto score = output.moments != nullptr ? score_blocks<true> : score_blocks<false>;
    score(stars, first_block, block_count, mixture, tolerance, output);
}

template <Pack (*function)(const Pack&)>
void apply(double* values, std::size_t count) {
    for (std::size_t at = 0; at < count; ++at) {
        values[at] = native::lane(function(values[at]).parts[0], 0);
    }
}

}  // namespace

extern const StepKernels float_steps;
extern const StepKernels double_steps;
extern const CpuKernels entry_points{sum<BackgroundLines>, sum<StreamLines>, score_stars,
                                     apply<exp2>,          apply<log2>,      &float_steps,
                                     &double_steps};

}  // namespace mws::kernels::MWS_ISA
