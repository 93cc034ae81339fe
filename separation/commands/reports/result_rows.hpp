#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "common/output_file.hpp"
#include "separation/likelihood/result.hpp"

namespace mws {

/// The results file as it grows. A checkpoint holds only its length and checksum.
class ResultRows {
public:
    struct Position {
        std::uint64_t bytes = 0;
        std::uint32_t checksum = 0;
    };

    /// Without a file, the rows go to stdout.
    ResultRows(std::optional<OutputFile> file, std::string header);

    void append(std::span<const Result> results);
    void commit();

    /// False for stdout, a pipe or a device, which cannot take back what they were given.
    [[nodiscard]] bool resumable() const { return file_ && !file_->partial.empty(); }
    /// Puts the rows on the disk, for a checkpoint.
    Position sync();
    /// A checkpoint refers to the rows.
    void keep();
    /// Throws FormatError unless the rows up to `position` are still there.
    void resume(const Position& position);

private:
    std::optional<OutputFile> file_;
    std::string header_;
    std::optional<OutputWriter> writer_;
    Position position_;
};

}  // namespace mws
