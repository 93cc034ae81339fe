// Compiled once for each instruction set, and for the scalar path.

#include "kernels/simd/formula_step.hpp"
#include "kernels/simd/linear_steps.hpp"

namespace mws::kernels::MWS_ISA {
namespace {

void flushing(void (*work)(void*), void* context) {
    [[maybe_unused]] const native::SubnormalsFlushed flushed;
    work(context);
}

}  // namespace

extern const StepKernels float_steps{FormulaRunner<float>::run, LinearRunner<float>::run, flushing};
extern const StepKernels double_steps{FormulaRunner<double>::run, LinearRunner<double>::run,
                                      [](void (*work)(void*), void* context) { work(context); }};

}  // namespace mws::kernels::MWS_ISA
