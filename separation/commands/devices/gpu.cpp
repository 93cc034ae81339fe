// Joins the options, BOINC's assignment and the evaluator to the OpenCL back end.
#include "separation/commands/devices/gpu.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "cl/backend.hpp"
#include "cl/choice.hpp"
#include "cl/il_backend.hpp"
#include "common/platform/platform.hpp"
#include "separation/commands/devices/gpu_check.hpp"
#include "separation/workunit/model/densities.hpp"

namespace mws {
namespace {

cl::DeviceRequest device_request(const GpuOptions& options, const Assignment& assignment) {
    cl::DeviceRequest request{options.platform, options.platform_vendor, options.device};
    if (const auto& gpu = assignment.gpu) {
        // Old clients give only their own number, and older ones only --device.
        const int number =
            gpu->device_number >= 0 ? gpu->device_number : options.device.value_or(0);
        const int index = gpu->opencl_index >= 0 ? gpu->opencl_index : number;
        request.assigned = {gpu->type, static_cast<std::size_t>(index)};
        if (gpu->device_number >= 0) {
            request.assigned->number = gpu->device_number;
        }
    }
    return request;
}

cl::Pacing pacing_of(const GpuOptions& options, const Preferences& preferences) {
    const cl::Pacing defaults;
    return {.target_frequency = options.target_frequency.value_or(
                preferences.gpu_target_frequency.value_or(defaults.target_frequency)),
            .non_responsive = options.non_responsive ||
                              (preferences.gpu_non_responsive && !options.target_frequency),
            .polling_mode = options.polling_mode,
            .wait_factor = options.wait_factor.value_or(
                preferences.gpu_wait_factor.value_or(defaults.wait_factor))};
}

std::string describe_pacing(const cl::Pacing& pacing) {
    return fmt::format("Launches: {}; polling mode {}, wait factor {}",
                       pacing.non_responsive
                           ? "of any length"
                           : fmt::format("at most 1/{} s each", pacing.target_frequency),
                       pacing.polling_mode, pacing.wait_factor);
}

std::filesystem::path kernel_cache_folder(const Assignment& assignment) {
    if (assignment.boinc) {
        return assignment.project_folder;
    }
    const std::filesystem::path base = platform::cache_folder();
    return base.empty() ? base : base / "milkyway_separation";
}

}  // namespace

OpenedDevice open_device(Invocation& invocation, const GpuOptions& options, const Evaluator& cpu) {
    const Assignment& assignment = invocation.assignment();
    const std::vector<cl::Platform> platforms = cl::list_platforms();
    const cl::DeviceChoice choice =
        cl::choose_device(platforms, device_request(options, assignment));
    const cl::Platform& platform = platforms[choice.platform];
    const cl::Device& device = platform.devices[choice.device];
    const cl::Pacing pacing = pacing_of(options, assignment.preferences);
    invocation.detail(fmt::format("Platform {} ({}), device {}, driver {}", choice.platform,
                                  platform.name, choice.device, device.driver));
    invocation.detail(describe_pacing(pacing));
    const auto detail = [&invocation](const std::string& line) { invocation.detail(line); };
    try {
        const std::shared_ptr<kernels::Backend> backend = cl::open_backend(
            device, cpu.settings().cpu, {pacing, kernel_cache_folder(assignment), detail});
        invocation.detail(fmt::format("The device agrees with the CPU to {:.1e}",
                                      check_against_cpu(backend, cpu)));
        const cl::IlSettings il{pacing, options.force_no_il_kernel, cpu.settings().cpu,
                                invocation.warner(), detail};
        return {cl::with_il_kernel(backend, platform, device, densities_of(cpu.model()), il),
                device.name};
    } catch (const kernels::BackendError& error) {
        throw kernels::BackendError(fmt::format("{}: {}", device.name, error.what()));
    }
}

std::string list_devices() {
    try {
        return cl::describe(cl::list_platforms());
    } catch (const kernels::BackendError& error) {
        return fmt::format("{}\n", error.what());
    }
}

}  // namespace mws
