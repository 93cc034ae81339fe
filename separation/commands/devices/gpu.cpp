// Joins the options, BOINC's assignment and the evaluator to the OpenCL back end.
#include "separation/commands/devices/gpu.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "cl/backend.hpp"
#include "cl/choice.hpp"
#include "cl/il_backend.hpp"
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

}  // namespace

OpenedDevice open_device(Invocation& invocation, const GpuOptions& options, const Likelihood& cpu) {
    const Assignment& assignment = invocation.assignment();
    const std::vector<cl::Platform> platforms = cl::list_platforms();
    cl::DeviceRequest request = device_request(options, assignment);
    request.needs_doubles = cpu.needs_doubles();
    const cl::DeviceChoice choice = cl::choose_device(platforms, request);
    const cl::Platform& platform = platforms[choice.platform];
    const cl::Device& device = platform.devices[choice.device];
    const cl::Pacing pacing = pacing_of(options, assignment.preferences);
    invocation.detail(fmt::format("Platform {} ({}), device {}, driver {}", choice.platform,
                                  platform.name, choice.device, device.driver));
    invocation.detail(describe_pacing(pacing));
    const auto detail = [&invocation](const std::string& line) { invocation.detail(line); };
    try {
        const std::shared_ptr<kernels::Backend> backend =
            cl::open_backend(device, cpu.settings().cpu,
                             {pacing,
                              assignment.boinc ? std::filesystem::path(assignment.project_folder)
                                               : cl::usual_cache_folder(),
                              detail, options.all_work});
        invocation.detail(fmt::format(
            "The device agrees with the CPU, within {:.1e} of what is allowed",
            cpu.computed_with({Quadrature::fast, cpu.settings().cpu, backend})->check_device()));
        const auto* const workunit = dynamic_cast<const Evaluator*>(&cpu);
        if (workunit == nullptr) {
            return {backend, device.name};
        }
        const cl::IlSettings il{pacing, options.force_no_il_kernel, cpu.settings().cpu,
                                invocation.warner(), detail};
        return {cl::with_il_kernel(backend, platform, device, densities_of(workunit->model()), il),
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
