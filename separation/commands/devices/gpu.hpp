// What the commands need of OpenCL.
#pragma once

#include <memory>
#include <string>

#include "kernels/backend.hpp"
#include "separation/commands/options/gpu_options.hpp"
#include "separation/commands/running/invocation.hpp"
#include "separation/likelihood/evaluator.hpp"

namespace mws {

struct OpenedDevice {
    std::shared_ptr<kernels::Backend> backend;
    /// As in "Using OpenCL device NAME".
    std::string name;
};

/// Chooses a device and checks it against `cpu`, which has none.
/// Throws BackendError if there is none that can be trusted.
OpenedDevice open_device(Invocation& invocation, const GpuOptions& options, const Likelihood& cpu);

/// The text of --list-devices.
std::string list_devices();

/// The text of --emit-il. Throws InputError for an unknown target or a model with no IL kernel.
std::string emit_il(const std::string& target, const Model& model);

}  // namespace mws
