// The AMD chips that have an IL kernel, and when it is used.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "kernels/density.hpp"

namespace mws::il {

struct Target {
    /// As --emit-il takes it.
    std::string_view name;
    /// As the driver reports it.
    std::string_view device_name;
    /// The chip's number in AMD's Compute Abstraction Layer.
    unsigned cal_value;
    /// The UAV to assume if a binary's metadata names none.
    unsigned default_uav;
    bool has_arena;

    [[nodiscard]] unsigned elf_machine() const { return 1001 + cal_value; }
};

inline constexpr std::array<Target, 3> targets{{
    {"rv770", "ATI RV770", 5, 1, false},
    {"cypress", "Cypress", 8, 11, true},
    {"cayman", "Cayman", 15, 11, true},
}};

inline constexpr unsigned arena_uav = 8;

/// Each stream holds three registers through the kernel's loop.
inline constexpr std::size_t max_streams = 16;

/// Throws InputError if there is none of that name.
const Target& target_named(std::string_view name);

/// Why the kernel cannot sum these components, or nothing.
std::optional<std::string> model_fault(const kernels::Densities& densities);

struct Circumstances {
    std::string_view device_name;
    std::string_view platform_extensions;
    /// --force-no-il-kernel.
    bool forbidden = false;
};

struct Decision {
    /// Null if the IL kernel does not apply.
    const Target* target = nullptr;
    std::string reason;
};

/// Whether the IL kernel applies, and why.
Decision decide(const Circumstances& circumstances, const kernels::Densities& densities);

}  // namespace mws::il
