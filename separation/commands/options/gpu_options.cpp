#include "separation/commands/options/gpu_options.hpp"

namespace mws {

void add_gpu_options(OptionTable& table, GpuOptions& options) {
    constexpr int last_index = 1000;
    table.section("OpenCL:");
    table.add_flag({"opencl", 0, "", "compute on the best OpenCL device"}, options.opencl);
    table.add_flag(
        {"force-opencl", 0, "", "the same, even for gradients that are too small to gain"},
        options.all_work);
    table.add_flag({"list-devices", 0, "", "show every platform and device"}, options.list_devices);
    table.add_integer(tuning({"platform", 'l', "N", "use this platform"}), options.platform, 0,
                      last_index);
    table.add_text({"platform-vendor", 0, "NAME", "use this vendor's platform"},
                   options.platform_vendor);
    table.add_integer(tuning({"device", 'd', "N", "use this device"}), options.device, 0,
                      last_index);
    table.add_flag({"force-no-opencl", 0, "", "compute on the CPU, whatever else is asked"},
                   options.force_no_opencl);
    table.add_flag({"force-no-il-kernel", 0, "", "never use the AMD IL kernel"},
                   options.force_no_il_kernel);
    table.add_text({"emit-il", 0, "TARGET", "print the IL kernel for rv770, cypress or cayman"},
                   options.emit_il);
    table.add_real(
        tuning({"gpu-target-frequency", 'q', "HZ", "the fewest launches a second (default 60)"}),
        options.target_frequency, 1e-3);
    table.add_flag({"non-responsive", 'r', "", "allow long launches, which may stall the screen"},
                   options.non_responsive);
    table.add_integer(
        tuning({"gpu-polling-mode", 'm', "N",
                "how to await a launch: N > 0 asks every N ms, -1 blocks in the driver, 0 "
                "does so after a nap, -2 (default) is automatic"}),
        options.polling_mode, -2, 60'000);
    table.add_real(tuning({"gpu-wait-factor", 'w', "X",
                           "that nap, as a share of the predicted time (default 0.75)"}),
                   options.wait_factor, 0, 100);
    table.add_flag({"gpu-disable-checkpointing", 'k', "", "take no checkpoints on a device"},
                   options.disable_checkpointing);
}

bool wants_device(const GpuOptions& options, const Assignment& assignment) {
    return !options.force_no_opencl &&
           (assignment.gpu || options.opencl || options.all_work || options.platform ||
            options.platform_vendor || options.device);
}

}  // namespace mws
