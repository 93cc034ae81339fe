#include "il/kernel.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/error.hpp"
#include "il/container.hpp"
#include "il/declined.hpp"
#include "il/generator.hpp"

namespace mws::il {

std::string default_il(const Target& target, const Shape& shape) {
    return generate(target, shape, {.uav = target.default_uav});
}

std::string listing(const Target& target, const kernels::Densities& densities) {
    if (const std::optional<std::string> fault = model_fault(densities)) {
        throw InputError("there is no IL kernel for this model: " + *fault);
    }
    return default_il(target, Shape::of(densities));
}

std::string placeholder_source(const Target& target, const Shape& shape) {
    std::string source = fmt::format(
        "__kernel __attribute__((reqd_work_group_size({}, 1, 1)))\n"
        "void {}(__global uint4* sums, __global const uint4* rays, __global const uint4* tables,\n"
        "        uint first_ray) {{\n"
        "    const uint ray = get_global_id(0) + first_ray;\n"
        "    uint4 word = rays[2 * ray];\n",
        group_size, kernel_name);
    // Each statement needs the one before it, and compiles to several lines of IL.
    for (auto lines = std::ranges::count(default_il(target, shape), '\n'); lines > 0; --lines) {
        source += "    word ^= tables[word.x & 1];\n";
    }
    return source + "    sums[ray / 2] = word;\n}\n";
}

Binding binding_of(const Metadata& metadata, const Target& target) {
    const unsigned uav = metadata.default_uav.value_or(target.default_uav);
    if (uav == arena_uav) {
        throw Declined("the kernel's memory is in the arena UAV");
    }
    const auto slot_of = [&](std::string_view name, std::optional<unsigned> expected_uav) {
        const auto& all = metadata.arguments;
        const auto found = std::ranges::find(all, name, &Argument::name);
        if (found == all.end() || std::ranges::count(all, found->slot, &Argument::slot) != 1) {
            throw Declined(fmt::format("the argument {} has no slot of its own", name));
        }
        if (found->uav != expected_uav) {
            throw Declined(expected_uav ? fmt::format("the argument {} is not in UAV {}", name, uav)
                                        : fmt::format("the argument {} is not a scalar", name));
        }
        return found->slot;
    };
    return {uav, slot_of("sums", uav), slot_of("rays", uav), slot_of("tables", uav),
            slot_of("first_ray", std::nullopt)};
}

std::string patch_binary(std::string binary, const Target& target, const Shape& shape) {
    const Container container(std::move(binary), target, kernel_name);
    const Binding binding = binding_of(parse_metadata(container.metadata(), kernel_name), target);
    return container.with_il(generate(target, shape, binding));
}

}  // namespace mws::il
