// What the standard library does not offer, and each system does its own way. posix.cpp and
// windows.cpp hold the program's only system calls.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string_view>
#include <system_error>

namespace mws::platform {

/// A file that is open for appending. It can be renamed or removed while it is open.
class File {
public:
    enum class Access {
        device,
        // These lock the file, and give errc::device_or_resource_busy if another object has it.
        alone,
        alone_or_create,
    };

    File() = default;
    ~File();
    File(const File&) = delete;
    File& operator=(const File&) = delete;

    /// May be tried again after a failure.
    [[nodiscard]] std::error_code open(const std::filesystem::path& path, Access access);
    [[nodiscard]] std::error_code truncate(std::uint64_t bytes) const;
    [[nodiscard]] std::error_code append(std::string_view text) const;
    /// Returns when what was appended is on the disk.
    [[nodiscard]] std::error_code sync() const;

private:
    int descriptor_ = -1;
};

/// Renames a file atomically within a file system, so that the new name outlasts a power cut.
[[nodiscard]] std::error_code replace_file(const std::filesystem::path& from,
                                           const std::filesystem::path& to);
/// The error, if any, that replacing an existing file or writing to a device would meet.
[[nodiscard]] std::error_code write_permission(const std::filesystem::path& path);
/// Whether two absolute names differ in nothing that the system heeds.
bool same_name(const std::filesystem::path& one, const std::filesystem::path& other);
bool is_device_or_pipe(const std::filesystem::path& path);
/// Whether the error says that the disk, or the user's quota, is full.
bool means_no_room(std::error_code error);
/// The user's cache folder, or an empty path.
std::filesystem::path cache_folder();

/// A program's main calls this before anything else.
void prepare_process();
std::int64_t process_id();
/// The number of cores that this process may run on.
unsigned core_count();

inline constexpr int highest_priority = 4;
/// Levels run from 0 to highest_priority, and the middle one is normal.
[[nodiscard]] std::error_code set_priority(int level);

/// From now on Ctrl-C and a request to end only set stop_signal, to SIGINT or SIGTERM.
void defer_stop_signals();
int stop_signal();
/// The threads that `start` starts never run a signal's handler.
void with_signals_blocked(const std::function<void()>& start);

/// The width of stderr if it is a terminal that takes ANSI codes, or 0 if it reports no width.
std::optional<std::size_t> terminal_columns();

/// A function of the system's OpenCL loader, which stays open since drivers leave threads running
/// in it. Throws std::runtime_error.
using AnyFunction = void (*)();
AnyFunction opencl_function(const char* name);
/// The same for any shared library. Windows has no use for it.
AnyFunction library_function(const char* library, const char* name);

}  // namespace mws::platform
