// Preloaded into the program, so that a test interrupts it at a chosen step and not after a time.
// These variables say how:
//
//     MWS_SIGNAL    raises this signal as soon as the program has set its handler, or,
//     MWS_AT_SYNC   if this is N, before the Nth fsync within the current folder
//     MWS_DRAG      each write to a .partial file keeps the CPU busy for 0.2 s
#include <dlfcn.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <string>

namespace {

int setting(const char* name) {
    const char* text = std::getenv(name);
    return text == nullptr ? 0 : std::stoi(text);
}

std::string path_of(int descriptor) {
    std::error_code none;
    return std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(descriptor), none);
}

template <class Function>
Function* original(const char* name) {
    return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved

int sigaction(int number, const struct sigaction* action, struct sigaction* before) noexcept {
    const int status = original<int(int, const void*, void*)>("sigaction")(number, action, before);
    if (action != nullptr && number == setting("MWS_SIGNAL") && setting("MWS_AT_SYNC") == 0) {
        std::raise(number);
    }
    return status;
}

int fsync(int descriptor) {
    static int syncs = 0;
    if (path_of(descriptor).starts_with(std::filesystem::current_path().string()) &&
        ++syncs == setting("MWS_AT_SYNC")) {
        std::raise(setting("MWS_SIGNAL"));
    }
    return original<int(int)>("fsync")(descriptor);
}

ssize_t write(int descriptor, const void* bytes, std::size_t count) {
    if (setting("MWS_DRAG") != 0 && path_of(descriptor).ends_with(".partial")) {
        const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(200);
        while (std::chrono::steady_clock::now() < end) {
        }
    }
    return original<ssize_t(int, const void*, std::size_t)>("write")(descriptor, bytes, count);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
