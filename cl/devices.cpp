#include "cl/devices.hpp"

#include <fmt/format.h>

#include "cl/api.hpp"
#include "kernels/backend.hpp"

namespace mws::cl {
namespace {

/// The loader's answer where no driver is registered: CL_PLATFORM_NOT_FOUND_KHR.
constexpr cl_int no_platform = -1001;

/// Asks clGetPlatformIDs or clGetDeviceIDs for all it has.
template <class Id, class Query, class... Subject>
std::vector<Id> query_ids(Query query, Subject... subject) {
    cl_uint count = 0;
    const cl_int status = query(subject..., 0, nullptr, &count);
    if (status == no_platform || status == CL_DEVICE_NOT_FOUND) {
        return {};
    }
    check(status, "listing");
    std::vector<Id> ids(count);
    if (count > 0) {
        check(query(subject..., count, ids.data(), nullptr), "listing");
    }
    return ids;
}

DeviceType type_from(cl_device_type bits) {
    if ((bits & CL_DEVICE_TYPE_GPU) != 0) {
        return DeviceType::gpu;
    }
    return (bits & CL_DEVICE_TYPE_CPU) != 0 ? DeviceType::cpu : DeviceType::accelerator;
}

Device query_device(cl_device_id id) {
    const auto info = api().clGetDeviceInfo;
    Device device{.id = id};
    try {
        device.type = type_from(query_value<cl_device_type>(info, id, CL_DEVICE_TYPE));
        device.name = query_text(info, id, CL_DEVICE_NAME);
        device.vendor = query_text(info, id, CL_DEVICE_VENDOR);
        device.version = query_text(info, id, CL_DEVICE_VERSION);
        device.driver = query_text(info, id, CL_DRIVER_VERSION);
        device.extensions = query_text(info, id, CL_DEVICE_EXTENSIONS);
        device.compute_units = query_value<cl_uint>(info, id, CL_DEVICE_MAX_COMPUTE_UNITS);
        device.megahertz = query_value<cl_uint>(info, id, CL_DEVICE_MAX_CLOCK_FREQUENCY);
        device.memory = query_value<cl_ulong>(info, id, CL_DEVICE_GLOBAL_MEM_SIZE);
        device.largest_group = query_value<std::size_t>(info, id, CL_DEVICE_MAX_WORK_GROUP_SIZE);
        device.shares_host_memory =
            query_value<cl_bool>(info, id, CL_DEVICE_HOST_UNIFIED_MEMORY) != 0;
        device.available = query_value<cl_bool>(info, id, CL_DEVICE_AVAILABLE) != 0;
        device.has_compiler = query_value<cl_bool>(info, id, CL_DEVICE_COMPILER_AVAILABLE) != 0;
    } catch (const kernels::BackendError& error) {
        device.error = error.what();
    }
    return device;
}

/// One broken driver must not hide the others, so its error becomes part of the description.
Platform query_platform(cl_platform_id id) {
    const auto info = api().clGetPlatformInfo;
    Platform platform;
    try {
        platform.name = query_text(info, id, CL_PLATFORM_NAME);
        platform.vendor = query_text(info, id, CL_PLATFORM_VENDOR);
        platform.version = query_text(info, id, CL_PLATFORM_VERSION);
        platform.extensions = query_text(info, id, CL_PLATFORM_EXTENSIONS);
        for (cl_device_id device :
             query_ids<cl_device_id>(api().clGetDeviceIDs, id, CL_DEVICE_TYPE_ALL)) {
            platform.devices.push_back(query_device(device));
        }
    } catch (const kernels::BackendError& error) {
        platform.error = error.what();
    }
    return platform;
}

std::string_view name_of(DeviceType type) {
    if (type == DeviceType::gpu) {
        return "GPU";
    }
    return type == DeviceType::cpu ? "CPU" : "accelerator";
}

std::string describe_device(std::size_t index, const Device& device) {
    const std::optional<std::string> fault = device_fault(device, false);
    return fmt::format(
        "  Device {}: {} ({})\n    {}, {} compute units at {} MHz, {} MiB; {}, driver {}\n    {}\n",
        index, device.name, device.vendor, name_of(device.type), device.compute_units,
        device.megahertz, device.memory >> 20, device.version, device.driver,
        fault                  ? "Unusable: " + *fault
        : device_fault(device) ? "Usable for surveys alone: it has no double precision"
                               : "Usable, with double precision");
}

}  // namespace

std::vector<Platform> list_platforms() {
    std::vector<Platform> platforms;
    for (cl_platform_id id : query_ids<cl_platform_id>(api().clGetPlatformIDs)) {
        platforms.push_back(query_platform(id));
    }
    return platforms;
}

bool has_extension(std::string_view extensions, std::string_view name) {
    return fmt::format(" {} ", extensions).find(fmt::format(" {} ", name)) != std::string::npos;
}

std::optional<std::string> device_fault(const Device& device, bool needs_doubles) {
    if (!device.error.empty()) {
        return device.error;
    }
    if (!device.available) {
        return "the driver says that it is not available";
    }
    if (needs_doubles && !has_extension(device.extensions, "cl_khr_fp64") &&
        !has_extension(device.extensions, "cl_amd_fp64")) {
        return "it has no double precision";
    }
    if (!device.has_compiler) {
        return "its driver has no compiler";
    }
    if (device.largest_group < group_size) {
        return fmt::format("its work groups hold {} items, and {} are needed", device.largest_group,
                           group_size);
    }
    return {};
}

std::string describe(std::span<const Platform> platforms) {
    if (platforms.empty()) {
        return "No OpenCL driver is installed.\n";
    }
    std::string text;
    for (std::size_t index = 0; index < platforms.size(); ++index) {
        const Platform& platform = platforms[index];
        text += fmt::format("Platform {}: {} ({}), {}\n", index, platform.name, platform.vendor,
                            platform.version);
        if (!platform.error.empty()) {
            text += fmt::format("  Unusable: {}\n", platform.error);
        } else if (platform.devices.empty()) {
            text += "  No devices\n";
        }
        for (std::size_t device = 0; device < platform.devices.size(); ++device) {
            text += describe_device(device, platform.devices[device]);
        }
    }
    return text;
}

}  // namespace mws::cl
