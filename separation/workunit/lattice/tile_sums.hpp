// Sums over the tiles of a plan, on the caller's thread.
#pragma once

#include <span>
#include <vector>

#include "kernels/cpu_backend.hpp"
#include "separation/workunit/lattice/resolution.hpp"

namespace mws {

/// Returns Σ log10 mixture over the tiles' stars, which is not finite if an interpolated density is
/// not positive. Unless `moments` is empty, adds to it as to StarOutput::moments.
double sum_over_tiles(const Lattice& lattice, const TilePlan& plan, const kernels::Mixture& mixture,
                      const kernels::CpuBackend& cpu, std::span<kernels::Moments> moments);

/// One component after a small change to one of its values.
struct Variation {
    std::size_t component;
    kernels::Density density;
};

/// The matrix Σ f_i f_j / mixture^2 over the sources. The fields f are first each component's
/// observed density, and then the change that each variation makes to its component's.
std::vector<Vector> products_over_tiles(const Lattice& lattice, const TilePlan& plan,
                                        const kernels::Mixture& mixture,
                                        std::span<const Variation> variations,
                                        const kernels::CpuBackend& cpu);

}  // namespace mws
