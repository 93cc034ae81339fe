#include "il/target.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "common/error.hpp"

namespace mws::il {
namespace {

const Target* find_target(std::string_view Target::* field, std::string_view name) {
    const auto lower = [](unsigned char letter) { return std::tolower(letter); };
    const auto* found = std::ranges::find_if(targets, [&](const Target& target) {
        return std::ranges::equal(target.*field, name, {}, lower, lower);
    });
    return found == targets.end() ? nullptr : found;
}

/// Only AMD's own driver lists this extension, and other drivers for these chips take no IL.
bool is_amd_platform(std::string_view extensions) {
    return fmt::format(" {} ", extensions).find(" cl_amd_offline_devices ") != std::string::npos;
}

}  // namespace

const Target& target_named(std::string_view name) {
    if (const Target* target = find_target(&Target::name, name)) {
        return *target;
    }
    throw InputError(fmt::format("'{}' is not an IL target; use rv770, cypress or cayman", name));
}

std::optional<std::string> model_fault(const kernels::Densities& densities) {
    switch (densities.background.profile) {
        case kernels::Profile::hernquist:
            break;
        case kernels::Profile::general_hernquist:
        case kernels::Profile::broken_power_law:
            return "the halo is not the Hernquist profile with both exponents 1";
    }
    if (densities.streams.size() > max_streams) {
        return fmt::format("the model has {} streams, and the kernel takes at most {}",
                           densities.streams.size(), max_streams);
    }
    return {};
}

Decision decide(const Circumstances& circumstances, const kernels::Densities& densities) {
    if (circumstances.forbidden) {
        return {.reason = "--force-no-il-kernel is given"};
    }
    const Target* target = find_target(&Target::device_name, circumstances.device_name);
    if (target == nullptr) {
        return {.reason = "the device is not an RV770, a Cypress or a Cayman"};
    }
    if (!is_amd_platform(circumstances.platform_extensions)) {
        return {.reason = "the platform lacks cl_amd_offline_devices, so it is not AMD's own"};
    }
    if (const std::optional<std::string> fault = model_fault(densities)) {
        return {.reason = *fault};
    }
    return {target, fmt::format("the device is CAL target {} ({}) on AMD's platform",
                                target->cal_value, target->name)};
}

}  // namespace mws::il
