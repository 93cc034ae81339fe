#include "separation/commands/validation/reference_check.hpp"

#include <fmt/format.h>

#include "separation/commands/devices/gpu.hpp"
#include "separation/commands/validation/result_comparison.hpp"

namespace mws {

ReferenceCheck::ReferenceCheck(Invocation& invocation, const ComputeOptions& options)
    : invocation_(invocation),
      options_(options),
      device_(wants_device(options.gpu, invocation.assignment())) {
    if (device_ || !options.paths.empty()) {
        paths_.push_back(&kernels::choose_cpu_path(options.paths));
        return;
    }
    for (const kernels::CpuPath& path : kernels::cpu_paths()) {
        if (path.usable) {
            paths_.push_back(&path);
        }
    }
}

void ReferenceCheck::run(const ReferenceCase& reference, Quadrature quadrature) {
    std::optional<Evaluator> evaluator;
    for (const kernels::CpuPath* path : paths_) {
        EvaluatorSettings settings{quadrature,
                                   std::make_shared<kernels::CpuBackend>(
                                       *path, options_.threads.value_or(available_cores()))};
        evaluator = evaluator ? evaluator->with_settings(settings)
                              : Evaluator(reference.model, reference.stars, settings);
        if (device_) {
            OpenedDevice device = open_device(invocation_, options_.gpu, *evaluator);
            if (passed_ + failed_ == 0) {
                invocation_.say(fmt::format("Using OpenCL device {}", device.name));
            }
            settings.device = std::move(device.backend);
            evaluator = evaluator->with_settings(settings);
        }
        check(reference, *evaluator, device_ ? "opencl" : path->name);
    }
}

void ReferenceCheck::check(const ReferenceCase& reference, const Evaluator& evaluator,
                           std::string_view path) {
    // The references come from the original, whose Gauss-Legendre weights are off by 7e-12.
    constexpr ResultTolerance tolerance{1e-11, 1e-9, 1e-10};
    ResultDifferences differences;
    for (std::size_t index = 0; index < reference.vectors.size(); ++index) {
        differences.add(evaluator.evaluate(reference.vectors[index]), reference.expected.at(index));
    }
    const auto print_row = [](std::string_view name, std::string_view on, std::string_view rest) {
        print_output(fmt::format("{:<35} {:<7}{}\n", name, on, rest));
    };
    if (passed_ + failed_ == 0) {
        print_row("case", "path", ResultDifferences::titles);
    }
    const bool agrees = differences.within(tolerance);
    print_row(reference.name, path, differences.columns() + (agrees ? "  ok" : "  FAILED"));
    ++(agrees ? passed_ : failed_);
}

int ReferenceCheck::finish() const {
    if (passed_ + failed_ == 0) {
        throw InputError("there is no case to run");
    }
    print_output(fmt::format("{} passed, {} failed\n", passed_, failed_));
    return failed_ == 0 ? 0 : 1;
}

}  // namespace mws
