// ln L, its gradient and its Fisher matrix, from the lattice.
#pragma once

#include <optional>
#include <vector>

#include "separation/likelihood/rate_model.hpp"

namespace mws::survey {

struct Sums {
    double log_likelihood = 0;
    /// For each component: its expected number of stars, and the sum of the stars' memberships.
    Vector expected;
    Vector members;
    /// d ln L / d parameter, in the vector's order.
    Vector derivatives;
    /// A component that is too narrow for the finest nodes, if there is one.
    std::optional<std::size_t> unresolved;

    void add(const Sums& more);
};

/// The indices of a field's parameters in the vector.
struct FieldRows {
    std::optional<std::size_t> calibration;
    std::optional<std::size_t> faint_limit;
};
std::vector<FieldRows> field_rows(const RateModel& rate_model);

/// Each field's selection weights.
std::vector<SelectionWeights> selection_weights_of(const RateModel& rate_model, bool rough = false);

/// Computes ln L, and with it either `derivatives` or else `expected` and `members`.
Sums lattice_sums(const RateModel& rate_model, bool gradient, kernels::CpuBackend& cpu);

/// The Fisher matrix F_ij = ∫ (d rate / d θ_i) (d rate / d θ_j) / rate, over sky and magnitude.
std::vector<Vector> lattice_information(const RateModel& rate_model, bool rough,
                                        kernels::CpuBackend& cpu);

}  // namespace mws::survey
