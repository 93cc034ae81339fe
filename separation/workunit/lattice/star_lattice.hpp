// A workunit's stars on the lattice, and one by one where the lattice will not do.
#pragma once

#include <cstddef>
#include <vector>

#include "kernels/cpu_backend.hpp"
#include "separation/likelihood/lattice/lattice.hpp"
#include "separation/model/model.hpp"

namespace mws {

/// Threads may call it at once. Each call runs on the caller's thread.
class StarLattice {
public:
    /// Whether the model is smooth enough, and the stars are many enough, for a lattice to gain.
    static bool suits(const Model& model, std::size_t star_count);
    /// Whether a lattice can keep the error in search_likelihood under `tolerance`.
    static bool reaches(double tolerance, std::size_t star_count);

    StarLattice(const Model& model, const kernels::StarField& stars);

    /// Sums over the stars, with moments only for a gradient. No component may be negative.
    [[nodiscard]] kernels::CpuBackend::StarMoments sum(const kernels::Mixture& mixture,
                                                       double background_share, double tolerance,
                                                       bool gradient,
                                                       const kernels::CpuBackend& cpu) const;

    /// The Fisher matrix, as Evaluator::information gives it. `model` has the mixture's values.
    [[nodiscard]] std::vector<Vector> information(const Model& model,
                                                  const kernels::Mixture& mixture,
                                                  const kernels::CpuBackend& cpu) const;

private:
    struct Sorted;
    static Sorted sorted(const Model& model, const kernels::StarField& stars);
    StarLattice(const Model& model, const kernels::StarField& stars, const Sorted& sorted);

    Lattice lattice_;
    /// The stars of each leaf, starting a new block, and last the stars outside the area.
    kernels::StarField stars_;
    std::vector<std::size_t> first_blocks_;
};

}  // namespace mws
