#pragma once

#include <memory>

#include "kernels/backend.hpp"
#include "separation/likelihood/evaluator.hpp"

namespace mws {

/// Scores a small case with the model variant of `cpu` on both the device and the CPU, with both
/// quadratures. Returns the largest relative difference. Throws BackendError if that is more than
/// rounding explains.
double check_against_cpu(const std::shared_ptr<kernels::Backend>& device, const Evaluator& cpu);

}  // namespace mws
