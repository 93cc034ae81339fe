// What the commands need of OpenCL.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "kernels/backend.hpp"
#include "separation/commands/options.hpp"
#include "separation/commands/session.hpp"
#include "separation/likelihood/evaluator.hpp"

namespace mws {

/// As typed. What is unset comes from the volunteer's preferences, or else has its default.
struct GpuOptions {
    bool opencl = false;
    bool force_no_opencl = false;
    bool force_no_il_kernel = false;
    std::optional<int> platform;
    std::optional<std::string> platform_vendor;
    std::optional<int> device;
    std::optional<double> target_frequency;
    bool non_responsive = false;
    int polling_mode = -2;
    std::optional<double> wait_factor;
    bool disable_checkpointing = false;
    bool list_devices = false;
    std::optional<std::string> emit_il;
};

void add_gpu_options(OptionTable& table, GpuOptions& options);

/// Whether the options or BOINC ask for a device.
bool wants_device(const GpuOptions& options, const Assignment& assignment);

struct OpenedDevice {
    std::shared_ptr<kernels::Backend> backend;
    /// As in "Using OpenCL device NAME".
    std::string name;
};

/// Chooses a device and checks it against `cpu`, an evaluator of the workunit with no device.
/// Throws BackendError if there is none that can be trusted.
OpenedDevice open_device(Session& session, const GpuOptions& options, const Evaluator& cpu);

/// The text of --list-devices.
std::string list_devices();

/// The text of --emit-il. Throws InputError for an unknown target or a model with no IL kernel.
std::string emit_il(const std::string& target, const Model& model);

}  // namespace mws
