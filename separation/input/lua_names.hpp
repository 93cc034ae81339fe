// The keys under which a script holds a vector's values, in the vector's order.
#pragma once

#include <array>
#include <string_view>

#include "separation/model/model.hpp"

namespace mws {

inline constexpr std::array<std::string_view, stream_values> lua_stream_keys{
    "epsilon", "mu", "r", "theta", "phi", "sigma"};

constexpr std::array<std::string_view, background_values> lua_background_keys(
    Generation generation) {
    if (generation == Generation::disk) {
        return {"epsilon", "q"};
    }
    return {"q", "r0"};
}

}  // namespace mws
