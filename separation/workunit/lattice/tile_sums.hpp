// Sums over the tiles of a cover, on the caller's thread.
#pragma once

#include <span>
#include <vector>

#include "kernels/cpu_backend.hpp"
#include "separation/workunit/lattice/resolution.hpp"

namespace mws {

/// As StarSums::total. Unless `moments` is empty, adds to it as to StarOutput::moments.
/// It is not finite if an interpolated density is not positive.
double sum_over_tiles(const Lattice& lattice, const TilePlan& plan, const kernels::Mixture& mixture,
                      const kernels::CpuBackend& cpu, std::span<kernels::Moments> moments);

/// One component after a small change to one of its values.
struct Variation {
    std::size_t component;
    kernels::Density density;
};

/// The sums over the sources of the products of some fields, each divided by the mixture: first
/// each component, then what each variation adds to its component. By rows.
std::vector<Vector> products_over_tiles(const Lattice& lattice, const TilePlan& plan,
                                        const kernels::Mixture& mixture,
                                        std::span<const Variation> variations,
                                        const kernels::CpuBackend& cpu);

}  // namespace mws
