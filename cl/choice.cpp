#include "cl/choice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <tuple>

#include "kernels/backend.hpp"

namespace mws::cl {
namespace {

using Objection = std::optional<std::string>;

/// The text's words in lower case, with one space around each.
std::string words_of(std::string_view text) {
    std::string words = " ";
    for (const unsigned char letter : fmt::format("{} ", text)) {
        if (std::isalnum(letter) != 0) {
            words += static_cast<char>(std::tolower(letter));
        } else if (words.back() != ' ') {
            words += ' ';
        }
    }
    return words;
}

/// Matches whole words, or else "ATI" would be found in "NVIDIA Corporation".
bool names_vendor(std::string_view text, std::string_view vendor) {
    const std::string words = words_of(text);
    const std::string wanted = vendor == "intel_gpu" ? " intel " : words_of(vendor);
    const auto found = [&](std::string_view name) { return words.find(name) != words.npos; };
    if (wanted == " ati " || wanted == " amd ") {
        return found(" ati ") || found(" amd ") || found(" advanced micro devices ");
    }
    return found(wanted);
}

Objection platform_objection(const Platform& platform, std::size_t index,
                             const DeviceRequest& request) {
    if (request.platform && *request.platform != index) {
        return fmt::format("platform {} was asked for", *request.platform);
    }
    if (request.platform_vendor &&
        !names_vendor(platform.vendor + " " + platform.name, *request.platform_vendor)) {
        return fmt::format("the vendor '{}' was asked for", *request.platform_vendor);
    }
    if (!platform.error.empty()) {
        return platform.error;
    }
    return platform.devices.empty() ? Objection("it has no devices") : Objection();
}

bool boinc_counts(const Device& device) { return device.type != DeviceType::cpu; }

bool has_assigned_type(const Device& device, const AssignedGpu& assigned) {
    return boinc_counts(device) &&
           (names_vendor(device.vendor, assigned.type) || device.name == assigned.type);
}

/// The device that BOINC's own number stands for, or null.
const Device* numbered_device(std::span<const Platform> platforms, const AssignedGpu& assigned) {
    std::size_t number = 0;
    for (const Platform& platform : platforms) {
        for (const Device& device : platform.devices) {
            if (has_assigned_type(device, assigned) && assigned.number == number++) {
                return &device;
            }
        }
    }
    return nullptr;
}

Objection assignment_objection(std::span<const Device> devices, std::size_t index,
                               const AssignedGpu& assigned) {
    const std::size_t place = std::ranges::count_if(devices.first(index), boinc_counts);
    if (place == assigned.index && has_assigned_type(devices[index], assigned)) {
        return {};
    }
    return fmt::format("BOINC assigned {} GPU {}", assigned.type, assigned.index);
}

Objection device_objection(std::span<const Device> devices, std::size_t index,
                           const DeviceRequest& request) {
    if (request.assigned) {
        if (Objection objection = assignment_objection(devices, index, *request.assigned)) {
            return objection;
        }
    } else if (request.device && *request.device != index) {
        return fmt::format("device {} was asked for", *request.device);
    }
    return device_fault(devices[index], request.needs_doubles);
}

/// Vendors' compute units differ in size, so they only break ties.
auto capability(const Device& device) {
    return std::tuple(device.type != DeviceType::cpu, !device.shares_host_memory,
                      std::uint64_t{device.compute_units} * device.megahertz);
}

}  // namespace

DeviceChoice choose_device(std::span<const Platform> platforms, const DeviceRequest& request) {
    const Device* numbered =
        request.assigned ? numbered_device(platforms, *request.assigned) : nullptr;
    const auto rank = [&](const Device& device) {
        return std::tuple(&device == numbered, capability(device));
    };
    DeviceChoice choice;
    const Device* best = nullptr;
    std::string reasons = platforms.empty() ? " no OpenCL driver is installed" : "";
    for (std::size_t index = 0; index < platforms.size(); ++index) {
        const Platform& platform = platforms[index];
        if (const Objection objection = platform_objection(platform, index, request)) {
            reasons += fmt::format("\n  platform {} ({}): {}", index, platform.name, *objection);
            continue;
        }
        for (std::size_t place = 0; place < platform.devices.size(); ++place) {
            const Device& device = platform.devices[place];
            if (const Objection objection = device_objection(platform.devices, place, request)) {
                reasons += fmt::format("\n  platform {}, device {} ({}): {}", index, place,
                                       device.name, *objection);
            } else if (best == nullptr || rank(device) > rank(*best)) {
                best = &device;
                choice = {index, place};
            }
        }
    }
    if (best == nullptr) {
        throw kernels::BackendError("no OpenCL device can be used:" + reasons);
    }
    return choice;
}

}  // namespace mws::cl
