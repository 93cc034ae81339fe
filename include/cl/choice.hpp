// Which device runs: a pure function of what is listed and what is asked for.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>

#include "cl/devices.hpp"

namespace mws::cl {

/// A GPU as BOINC names it.
struct AssignedGpu {
    /// NVIDIA, ATI, intel_gpu, or the name of another vendor or device.
    std::string type;
    /// Counted among a platform's devices that are not CPUs.
    std::size_t index = 0;
    /// Counted among that vendor's GPUs over all platforms. It decides where several platforms
    /// have one at `index`.
    std::optional<std::size_t> number;
};

/// What is unset leaves the choice open.
struct DeviceRequest {
    std::optional<std::size_t> platform;
    /// Words in the platform's vendor or name, in any case.
    std::optional<std::string> platform_vendor;
    /// Counted among all of a platform's devices. An assignment overrides it.
    std::optional<std::size_t> device;
    std::optional<AssignedGpu> assigned;
    /// A workunit does, and a survey does not.
    bool needs_doubles = true;
};

struct DeviceChoice {
    std::size_t platform = 0;
    std::size_t device = 0;
    bool operator==(const DeviceChoice&) const = default;
};

/// The most capable usable device that meets the request, and the first of equals. If there is
/// none, throws a BackendError that says why each was passed over.
DeviceChoice choose_device(std::span<const Platform> platforms, const DeviceRequest& request);

}  // namespace mws::cl
