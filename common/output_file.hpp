// Files that appear whole or not at all, so that a failed run leaves an earlier one as it was.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

#include "common/platform/platform.hpp"

namespace mws {

/// The absolute path, with links followed.
std::filesystem::path real_path(const std::filesystem::path& path);

struct OutputFile {
    std::filesystem::path path;
    /// Where the text grows until it is whole. Empty if `path` is a device or a pipe.
    std::filesystem::path partial;

    /// If set, a checkpoint may refer to `partial`, so the writer cannot choose another name.
    bool resumable = false;

    /// A file that is written as PATH.partial, and then renamed.
    static OutputFile at(const std::filesystem::path& path);

    /// Throws std::system_error unless the file can be written. Changes nothing.
    void check_writable() const;

    /// Removes the partial file, unless a run is writing it.
    void remove_stale_partial() const;

    /// Writes all of the file. For text in parts, use OutputWriter.
    void write(std::string_view text) const;
};

/// Failures throw std::system_error, with the file's name. So does a resumable file that another
/// writer has.
class OutputWriter {
public:
    /// Goes on after the first `kept_bytes` of the partial file.
    explicit OutputWriter(OutputFile file, std::uint64_t kept_bytes = 0);
    /// Removes the partial file, unless it was committed or kept.
    ~OutputWriter();
    OutputWriter(const OutputWriter&) = delete;
    OutputWriter& operator=(const OutputWriter&) = delete;

    void append(std::string_view text);
    /// Returns when what was appended is on the disk.
    void sync();
    /// A checkpoint refers to the partial file, so it must outlive this run.
    void keep_partial() { keep_partial_ = true; }
    /// Puts the file in its place.
    void commit();

private:
    OutputFile file_;
    platform::File open_;
    bool keep_partial_ = false;
};

}  // namespace mws
