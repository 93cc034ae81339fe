// Tells the inputs of fits apart.
#pragma once

#include <fmt/format.h>

#include <bit>
#include <cstdint>
#include <string>

namespace mws {

/// FNV-1a over single-precision values, so that hosts whose libm differ in a default bound's last
/// digit agree.
class Digest {
public:
    void operator()(auto... values) {
        for (const float value : {static_cast<float>(values)...}) {
            state_ = (state_ ^ std::bit_cast<std::uint32_t>(value)) * 0x100000001b3;
        }
    }
    [[nodiscard]] std::string text() const { return fmt::format("{:016x}", state_); }

private:
    std::uint64_t state_ = 0xcbf29ce484222325;
};

}  // namespace mws
