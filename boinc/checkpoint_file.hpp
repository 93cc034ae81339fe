// The container that holds any command's saved state. docs/boinc.md has the layout.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace mws {

struct Checkpoint {
    /// The command that wrote it, and the version of that command's layout of `state`.
    std::string kind;
    std::uint64_t version = 1;
    /// Identifies the inputs. It differs whenever the work's result would.
    std::string inputs;
    std::string state;

    bool operator==(const Checkpoint&) const = default;
};

std::string encode_checkpoint(const Checkpoint& checkpoint);

/// Throws FormatError, with the reason, unless the bytes are a whole checkpoint.
Checkpoint decode_checkpoint(std::string_view bytes);

/// CRC-32. `before` is that of the bytes that come before these.
std::uint32_t checksum(std::string_view bytes, std::uint32_t before = 0);
/// The checksum of the values' bytes, as ByteWriter writes a list.
std::uint32_t checksum_of_reals(std::span<const double> values, std::uint32_t before);

}  // namespace mws
