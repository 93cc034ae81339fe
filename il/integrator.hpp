// The host's share of an integral: it cuts patches into rays for the kernel, and adds their sums.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "il/layout.hpp"
#include "kernels/backend.hpp"

namespace mws::il {

/// Runs the kernel of the batch's shape on all its rays, and returns the sums.
using Runner = std::function<std::vector<double>(const Batch& batch)>;

/// The shape of the kernel that sums these densities. There is none if model_fault objects, or if q
/// or r0 could take the kernel's estimates out of a float's range.
std::optional<Shape> shape_of(const kernels::Densities& densities);
std::optional<Shape> shape_of(const kernels::Density& density);

/// As kernels::Backend::sum_strips, for densities that have a shape.
std::vector<double> sum_strips(const Runner& runner, const kernels::StripeFrame& frame,
                               const kernels::Patch& grid, const kernels::Densities& densities,
                               std::uint64_t first, std::size_t count);

/// As kernels::Backend::sum_plans, for densities that all have the given shape.
std::vector<double> sum_plans(const Runner& runner, const Shape& shape,
                              const kernels::StripeFrame& frame,
                              std::span<const kernels::Density> densities,
                              const kernels::Planner& planner);

}  // namespace mws::il
