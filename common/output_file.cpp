#include "common/output_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

namespace mws {

namespace {

/// Opens a partial file for this run alone. Gives -1 and errno, which is EBUSY if another has it.
int open_alone(const std::filesystem::path& partial, int flags) {
    while (true) {
        const int handle = open(partial.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC | flags, 0666);
        if (handle < 0) {
            return handle;
        }
        if (flock(handle, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
            close(handle);
            errno = EBUSY;
            return -1;
        }
        // The other run may have finished, and renamed the file, before it was locked here.
        struct stat opened {};
        struct stat named {};
        if (fstat(handle, &opened) != 0 ||
            (stat(partial.c_str(), &named) == 0 && named.st_ino == opened.st_ino)) {
            return handle;
        }
        close(handle);
    }
}

[[noreturn]] void refuse_output(const OutputFile& file, int error) {
    throw std::system_error(error, std::generic_category(),
                            "cannot write " + file.path.string() +
                                (error == EBUSY ? ", as another run is writing it" : ""));
}

/// 0, or the errno that writing would meet.
int write_obstacle(const OutputFile& file) {
    if (std::error_code unknown; std::filesystem::is_directory(file.path, unknown)) {
        return EISDIR;
    }
    if (access(file.path.c_str(), W_OK) != 0 && (errno != ENOENT || file.partial.empty())) {
        return errno;
    }
    if (file.partial.empty()) {
        return 0;
    }
    const int trial = open_alone(file.partial, O_CREAT);
    if (trial < 0) {
        return errno == EBUSY && !file.resumable ? 0 : errno;
    }
    // Rows that a checkpoint refers to stay.
    if (lseek(trial, 0, SEEK_END) == 0) {
        unlink(file.partial.c_str());
    }
    close(trial);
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
    return {real, real.string() + ".partial"};
}

void OutputFile::check_writable() const {
    if (const int error = write_obstacle(*this); error != 0) {
        refuse_output(*this, error);
    }
}

void OutputFile::remove_stale_partial() const {
    if (const int handle = open_alone(partial, 0); handle >= 0) {
        unlink(partial.c_str());
        close(handle);
    }
}

void OutputFile::write(std::string_view text) const {
    OutputWriter writer(*this);
    writer.append(text);
    writer.commit();
}

OutputWriter::OutputWriter(OutputFile file, std::uint64_t kept_bytes)
    : file_(std::move(file)), keep_partial_(kept_bytes > 0) {
    handle_ = file_.partial.empty() ? open(file_.path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC)
                                    : open_alone(file_.partial, O_CREAT);
    if (handle_ < 0 && errno == EBUSY && !file_.resumable) {
        file_.partial.replace_extension(std::to_string(getpid()) + ".partial");
        handle_ = open_alone(file_.partial, O_CREAT);
    }
    if (handle_ < 0) {
        fail();
    }
    if (!file_.partial.empty() && ftruncate(handle_, static_cast<off_t>(kept_bytes)) != 0) {
        const int error = errno;
        close(handle_);
        refuse_output(file_, error);
    }
}

OutputWriter::~OutputWriter() {
    // Before the lock goes with the handle, since the name may then be another run's.
    if (!keep_partial_ && !file_.partial.empty()) {
        unlink(file_.partial.c_str());
    }
    close(handle_);
}

void OutputWriter::append(std::string_view text) {
    while (!text.empty()) {
        const ssize_t written = ::write(handle_, text.data(), text.size());
        if (written < 0 && errno != EINTR) {
            fail();
        }
        text.remove_prefix(std::max<ssize_t>(written, 0));
    }
}

void OutputWriter::sync() {
    if (fsync(handle_) != 0) {
        fail();
    }
}

void OutputWriter::commit() {
    if (file_.partial.empty()) {
        return;
    }
    // Otherwise a power cut could leave an empty file under the final name.
    sync();
    if (std::rename(file_.partial.c_str(), file_.path.c_str()) != 0) {
        if (errno != EXDEV) {
            fail();
        }
        // Some volunteers keep BOINC's slots on another file system than its projects.
        std::filesystem::copy_file(file_.partial, file_.path,
                                   std::filesystem::copy_options::overwrite_existing);
        unlink(file_.partial.c_str());
    }
    file_.partial.clear();
    // Makes the new name last too. If that fails, a power cut leaves the previous file.
    const std::filesystem::path parent = std::filesystem::absolute(file_.path).parent_path();
    if (const int folder = open(parent.c_str(), O_RDONLY | O_DIRECTORY); folder >= 0) {
        fsync(folder);
        close(folder);
    }
}

void OutputWriter::fail() const { refuse_output(file_, errno); }

}  // namespace mws
