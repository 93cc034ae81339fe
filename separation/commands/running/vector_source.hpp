#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "common/pulse.hpp"
#include "separation/commands/jobs/job.hpp"

namespace mws {

/// The vectors still to be scored: a bundle, or a file of which only a slice is in memory.
class VectorSource {
public:
    explicit VectorSource(std::vector<Vector> bundle);
    /// Reads a regular file through once, so that a wrong line is refused before any computing.
    VectorSource(
        const std::filesystem::path& path, const Job& job, const Warn& warn, Pulse pulse = [] {});

    [[nodiscard]] bool from_file() const { return file_.has_value(); }
    /// Unknown for a pipe.
    [[nodiscard]] std::optional<std::uint64_t> total() const { return total_; }
    [[nodiscard]] std::uint32_t file_checksum() const { return checksum_; }

    /// The next `count` vectors, or as many as are left. They stay until they are dropped.
    std::span<const Vector> peek(std::size_t count);
    void drop(std::uint64_t count);

private:
    Pulse pulse_;
    std::optional<VectorReader> file_;
    std::vector<Vector> waiting_;
    std::optional<std::uint64_t> total_;
    std::uint32_t checksum_ = 0;
};

}  // namespace mws
