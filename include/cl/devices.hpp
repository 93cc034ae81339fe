// What a host's OpenCL drivers offer, as plain values.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

struct _cl_device_id;

namespace mws::cl {

enum class DeviceType { gpu, accelerator, cpu };

struct Device {
    std::string name;
    std::string vendor;
    /// As in "OpenCL 1.2 CUDA".
    std::string version;
    std::string driver;
    /// The extensions' names, separated by spaces.
    std::string extensions;
    DeviceType type = DeviceType::gpu;
    unsigned compute_units = 0;
    unsigned megahertz = 0;
    std::uint64_t memory = 0;
    std::size_t largest_group = 0;
    /// True for a GPU that is part of the processor.
    bool shares_host_memory = false;
    bool available = true;
    bool has_compiler = true;
    /// Why the driver could not describe the device; otherwise empty.
    std::string error;
    _cl_device_id* id = nullptr;
};

struct Platform {
    std::string name;
    std::string vendor;
    std::string version;
    std::string extensions;
    std::vector<Device> devices;
    /// Why the driver could not describe the platform; otherwise empty.
    std::string error;
};

/// Work items in a group, for every kernel. It fixes the order in which sums are added.
inline constexpr std::size_t group_size = 64;

/// Lists the platforms in the loader's order. Throws BackendError if OpenCL is not installed.
std::vector<Platform> list_platforms();

bool has_extension(std::string_view extensions, std::string_view name);

/// Why the kernels cannot run on the device, or nothing.
std::optional<std::string> device_fault(const Device& device, bool needs_doubles = true);

/// Every platform and device, with what it can do or why it is unusable, in lines.
std::string describe(std::span<const Platform> platforms);

}  // namespace mws::cl
