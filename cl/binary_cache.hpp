// Compiled kernels, kept between runs. Losing the cache costs only a compilation.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace mws::cl {

/// The place of one binary in a cache folder.
class CachedBinary {
public:
    /// `identity` is all that the binary depends on: the device, driver and source.
    CachedBinary(const std::filesystem::path& folder, std::string_view identity);

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }

    /// Returns nothing unless the file is whole and for this identity: bad binaries crash drivers.
    [[nodiscard]] std::optional<std::string> load() const;

    /// Returns whether it succeeded. Other processes may load and store at the same time.
    [[nodiscard]] bool store(std::string_view binary) const;

private:
    std::string header_;
    std::filesystem::path path_;
};

}  // namespace mws::cl
