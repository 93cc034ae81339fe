#pragma once

#include <optional>
#include <string>

#include "boinc/client.hpp"
#include "separation/commands/options/option_table.hpp"

namespace mws {

/// As typed. What is unset comes from the volunteer's preferences, or else has its default.
struct GpuOptions {
    bool opencl = false;
    bool all_work = false;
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

}  // namespace mws
