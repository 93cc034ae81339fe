// ln L, its gradient and its Fisher matrix, from the lattice.
#pragma once

#include <optional>
#include <vector>

#include "separation/likelihood/rate_model.hpp"

namespace mws::survey {

struct Sums {
    double log_likelihood = 0;
    /// By component: the stars that it expects, and the sum of the stars' probabilities.
    Vector expected;
    Vector members;
    /// By value.
    Vector derivatives;
    /// As QuadraturePlan::unresolved.
    std::optional<std::size_t> unresolved;

    void add(const Sums& more);
};

/// Where a field's values stand in a vector.
struct FieldRows {
    std::optional<std::size_t> calibration;
    std::optional<std::size_t> faint_limit;
};
std::vector<FieldRows> field_rows(const RateModel& rate_model);

/// By field.
std::vector<SelectionWeights> selection_weights_of(const RateModel& rate_model, bool rough = false);

/// With the derivatives, or else with the components' stars.
Sums lattice_sums(const RateModel& rate_model, bool gradient, kernels::CpuBackend& cpu);

/// The integral over the survey of the products of the rate's derivatives, over the rate. By rows.
std::vector<Vector> lattice_information(const RateModel& rate_model, bool rough,
                                        kernels::CpuBackend& cpu);

}  // namespace mws::survey
