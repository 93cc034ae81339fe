#include <dlfcn.h>
#include <fcntl.h>
#include <malloc.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>

#include "common/platform/platform.hpp"

namespace mws::platform {
namespace {

// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): a handler can reach no other
volatile std::sig_atomic_t caught_signal = 0;

std::error_code errno_if(bool failed) { return {failed ? errno : 0, std::generic_category()}; }

bool still_has_name(int descriptor, const std::filesystem::path& path) {
    struct stat opened{};
    struct stat named{};
    return fstat(descriptor, &opened) != 0 ||
           (stat(path.c_str(), &named) == 0 && named.st_ino == opened.st_ino);
}

}  // namespace

File::~File() {
    if (descriptor_ >= 0) {
        close(descriptor_);
    }
}

std::error_code File::open(const std::filesystem::path& path, Access access) {
    const int create = access == Access::alone_or_create ? O_CREAT : 0;
    while (true) {
        descriptor_ = ::open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC | create, 0666);
        if (descriptor_ < 0 || access == Access::device) {
            return errno_if(descriptor_ < 0);
        }
        const bool busy = flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
        // The other run may have finished, and renamed the file, before it was locked here.
        if (!busy && still_has_name(descriptor_, path)) {
            return {};
        }
        close(std::exchange(descriptor_, -1));
        if (busy) {
            return std::make_error_code(std::errc::device_or_resource_busy);
        }
    }
}

std::error_code File::truncate(std::uint64_t bytes) const {
    return errno_if(ftruncate(descriptor_, static_cast<off_t>(bytes)) != 0);
}

std::error_code File::append(std::string_view text) const {
    while (!text.empty()) {
        const ssize_t written = write(descriptor_, text.data(), text.size());
        if (written < 0 && errno != EINTR) {
            return errno_if(true);
        }
        text.remove_prefix(std::max<ssize_t>(written, 0));
    }
    return {};
}

std::error_code File::sync() const { return errno_if(fsync(descriptor_) != 0); }

std::error_code replace_file(const std::filesystem::path& from, const std::filesystem::path& to) {
    std::error_code error;
    std::filesystem::rename(from, to, error);
    // Some volunteers keep BOINC's slots on another file system than its projects.
    if (error == std::errc::cross_device_link &&
        copy_file(from, to, std::filesystem::copy_options::overwrite_existing, error)) {
        unlink(from.c_str());
    }
    if (error) {
        return error;
    }
    // If this fails, a power cut leaves the previous file.
    const std::filesystem::path parent = absolute(to).parent_path();
    if (const int folder = ::open(parent.c_str(), O_RDONLY | O_DIRECTORY); folder >= 0) {
        fsync(folder);
        close(folder);
    }
    return {};
}

std::error_code write_permission(const std::filesystem::path& path) {
    return errno_if(access(path.c_str(), W_OK) != 0);
}

bool same_name(const std::filesystem::path& one, const std::filesystem::path& other) {
    return one == other;
}

/// /dev/stdout counts even where it leads to a regular file.
bool is_device_or_pipe(const std::filesystem::path& path) {
    std::error_code unknown;
    return is_other(path, unknown) || path.parent_path() == "/dev" ||
           path.parent_path() == "/dev/fd";
}

bool means_no_room(std::error_code error) {
    return error.value() == ENOSPC || error.value() == EDQUOT;
}

std::filesystem::path cache_folder() {
    for (const auto& [variable, below] : {std::pair{"XDG_CACHE_HOME", ""}, {"HOME", ".cache"}}) {
        const char* base = std::getenv(variable);
        if (base != nullptr && base[0] == '/') {
            return std::filesystem::path(base) / below;
        }
    }
    return {};
}

/// Grows the heap once, and asks for huge pages there. A short run would otherwise spend a fifth of
/// its time on faults of small ones. Only what is used becomes resident, and a refusal is harmless.
void prepare_process() {
#if defined(__GLIBC__)
    constexpr int huge_page = 2 << 20;
    constexpr int size = 12 * huge_page;
    // Blocks of that size then come from the heap, and stay in it when freed.
    mallopt(M_MMAP_THRESHOLD, size + 2 * huge_page);
    mallopt(M_TRIM_THRESHOLD, 2 * size);
    if (void* const block = std::aligned_alloc(huge_page, size)) {
        madvise(block, size, MADV_HUGEPAGE);
        std::free(block);
    }
#endif
}

std::int64_t process_id() { return getpid(); }

unsigned core_count() {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

std::error_code set_priority(int level) {
    constexpr std::array<int, highest_priority + 1> nice_values{19, 10, 0, -5, -10};
    return errno_if(setpriority(PRIO_PROCESS, 0, nice_values.at(level)) != 0);
}

void defer_stop_signals() {
    struct sigaction action{};
    action.sa_handler = [](int number) { caught_signal = number; };
    action.sa_flags = SA_RESTART;
    sigaction(SIGINT, &action, nullptr);
    sigaction(SIGTERM, &action, nullptr);
}

int stop_signal() { return caught_signal; }

void with_signals_blocked(const std::function<void()>& start) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    const std::unique_ptr<sigset_t, void (*)(sigset_t*)> restorer(
        &before, [](sigset_t* mask) { pthread_sigmask(SIG_SETMASK, mask, nullptr); });
    start();
}

std::optional<std::size_t> terminal_columns() {
    winsize size{};
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 ? std::optional<std::size_t>(size.ws_col)
                                                        : std::nullopt;
}

AnyFunction opencl_function(const char* name) { return library_function("libOpenCL.so.1", name); }

AnyFunction library_function(const char* library, const char* name) {
    void* const loaded = dlopen(library, RTLD_NOW | RTLD_LOCAL);
    void* const function = loaded != nullptr ? dlsym(loaded, name) : nullptr;
    if (function == nullptr) {
        throw std::runtime_error(dlerror());
    }
    return reinterpret_cast<AnyFunction>(function);
}

}  // namespace mws::platform
