#include "common/output_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

namespace mws {

namespace {

/// 0, or the errno that writing would meet.
int write_obstacle(const OutputFile& file) {
    if (std::error_code unknown; std::filesystem::is_directory(file.path, unknown)) {
        return EISDIR;
    }
    if (access(file.path.c_str(), W_OK) != 0 && (errno != ENOENT || file.partial.empty())) {
        return errno;
    }
    if (file.partial.empty() || access(file.partial.c_str(), W_OK) == 0) {
        return 0;
    }
    const int trial = open(file.partial.c_str(), O_WRONLY | O_CREAT | O_EXCL, 0666);
    if (trial < 0) {
        return errno;
    }
    close(trial);
    unlink(file.partial.c_str());
    return 0;
}

/// /dev/stdout counts even where it leads to a regular file.
bool is_device_or_pipe(const std::filesystem::path& path) {
    std::error_code unknown;
    return std::filesystem::is_other(path, unknown) || path.parent_path() == "/dev" ||
           path.parent_path() == "/dev/fd";
}

}  // namespace

std::filesystem::path real_path(const std::filesystem::path& path) {
    std::error_code error;
    const auto real = std::filesystem::weakly_canonical(std::filesystem::absolute(path), error);
    return error ? path : real;
}

OutputFile OutputFile::at(const std::filesystem::path& path) {
    if (is_device_or_pipe(path)) {
        return {path};
    }
    // A link is written through, and not replaced.
    std::error_code unknown;
    const auto real = std::filesystem::is_symlink(path, unknown) ? real_path(path) : path;
    return {real, real.string() + '.' + std::to_string(getpid()) + ".partial"};
}

void OutputFile::check_writable() const {
    if (const int error = write_obstacle(*this); error != 0) {
        throw std::system_error(error, std::generic_category(), "cannot write " + path.string());
    }
}

void OutputFile::write(std::string_view text) const {
    OutputWriter writer(*this);
    writer.append(text);
    writer.commit();
}

OutputWriter::OutputWriter(OutputFile file, std::uint64_t kept_bytes)
    : file_(std::move(file)), keep_partial_(kept_bytes > 0) {
    if (kept_bytes > 0) {
        std::filesystem::resize_file(file_.partial, kept_bytes);
    }
    stream_ = file_.partial.empty()
                  ? std::fopen(file_.path.c_str(), "ab")
                  : std::fopen(file_.partial.c_str(), kept_bytes > 0 ? "ab" : "wb");
    if (stream_ == nullptr) {
        fail();
    }
}

OutputWriter::~OutputWriter() {
    if (stream_ != nullptr) {
        std::fclose(stream_);
    }
    if (!keep_partial_ && !file_.partial.empty()) {
        unlink(file_.partial.c_str());
    }
}

void OutputWriter::append(std::string_view text) {
    if (std::fwrite(text.data(), 1, text.size(), stream_) != text.size() ||
        std::fflush(stream_) != 0) {
        fail();
    }
}

void OutputWriter::sync() {
    if (fsync(fileno(stream_)) != 0) {
        fail();
    }
}

void OutputWriter::commit() {
    // Otherwise a power cut could leave an empty file under the final name.
    if (!file_.partial.empty()) {
        sync();
    }
    if (std::fclose(std::exchange(stream_, nullptr)) != 0) {
        fail();
    }
    if (!file_.partial.empty() && std::rename(file_.partial.c_str(), file_.path.c_str()) != 0) {
        if (errno != EXDEV) {
            fail();
        }
        // Some volunteers keep BOINC's slots on another file system than its projects.
        std::filesystem::copy_file(file_.partial, file_.path,
                                   std::filesystem::copy_options::overwrite_existing);
    }
    keep_partial_ = false;
    // Makes the new name last too. If that fails, a power cut leaves the previous file.
    const std::filesystem::path parent = std::filesystem::absolute(file_.path).parent_path();
    if (const int folder = open(parent.c_str(), O_RDONLY | O_DIRECTORY); folder >= 0) {
        fsync(folder);
        close(folder);
    }
}

void OutputWriter::fail() const {
    const int error = errno;
    throw std::system_error(error, std::generic_category(), "cannot write " + file_.path.string());
}

}  // namespace mws
