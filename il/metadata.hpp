// The text in which AMD's compiler tells its runtime where a kernel's arguments go.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace mws::il {

struct Argument {
    std::string name;
    /// Its slot in constant buffer 1.
    unsigned slot = 0;
    /// For a pointer, the UAV that it points into.
    std::optional<unsigned> uav;
};

struct Metadata {
    std::optional<unsigned> default_uav;
    /// In the order of the kernel's declaration.
    std::vector<Argument> arguments;
};

inline constexpr unsigned max_uav = 99;

/// Throws Declined for malformed text, the 64-bit ABI, a UAV id above max_uav, and arguments other
/// than global pointers and scalars.
Metadata parse_metadata(std::string_view text, std::string_view kernel);

}  // namespace mws::il
