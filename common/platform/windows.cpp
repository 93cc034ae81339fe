// Narrow strings are UTF-8, since the program's manifest makes that its code page.
#include <fcntl.h>
#include <io.h>
#include <windows.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cwchar>
#include <stdexcept>
#include <string>
#include <utility>

#include "common/platform/platform.hpp"

namespace mws::platform {
namespace {

// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): a handler can reach no other
std::atomic<int> caught_signal = 0;

/// Maps the last error to an errno where there is one, for the same messages on every system.
std::error_code last_error_if(bool failed) {
    const DWORD error = failed ? GetLastError() : 0;
    if (error == ERROR_SHARING_VIOLATION) {
        return std::make_error_code(std::errc::device_or_resource_busy);
    }
    const auto usual = std::system_category().default_error_condition(static_cast<int>(error));
    return {usual.value(), usual.category()};
}

HANDLE handle_of(int descriptor) {
    return reinterpret_cast<HANDLE>(_get_osfhandle(descriptor));  // NOLINT(*-no-int-to-ptr)
}

BOOL WINAPI note_console_event(DWORD event) {
    caught_signal = event == CTRL_C_EVENT ? SIGINT : SIGTERM;
    // When its window closes, the process ends as soon as this returns.
    if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) {
        Sleep(INFINITE);
    }
    return TRUE;
}

}  // namespace

File::~File() {
    if (descriptor_ >= 0) {
        _close(descriptor_);
    }
}

std::error_code File::open(const std::filesystem::path& path, Access access) {
    const DWORD sharing =
        FILE_SHARE_READ | (access == Access::device ? FILE_SHARE_WRITE : FILE_SHARE_DELETE);
    HANDLE handle = CreateFileW(path.c_str(), GENERIC_WRITE, sharing, nullptr,
                                access == Access::alone_or_create ? OPEN_ALWAYS : OPEN_EXISTING,
                                FILE_ATTRIBUTE_NORMAL, nullptr);
    if (handle == INVALID_HANDLE_VALUE) {
        return last_error_if(true);
    }
    SetFilePointerEx(handle, {}, nullptr, FILE_END);
    descriptor_ = _open_osfhandle(reinterpret_cast<std::intptr_t>(handle), 0);
    return {};
}

std::error_code File::truncate(std::uint64_t bytes) const {
    const LARGE_INTEGER end{.QuadPart = static_cast<LONGLONG>(bytes)};
    return last_error_if(!SetFilePointerEx(handle_of(descriptor_), end, nullptr, FILE_BEGIN) ||
                         !SetEndOfFile(handle_of(descriptor_)));
}

std::error_code File::append(std::string_view text) const {
    for (DWORD written = 0; !text.empty(); text.remove_prefix(written)) {
        const auto size = static_cast<DWORD>(std::min<std::size_t>(text.size(), 1 << 30));
        if (!WriteFile(handle_of(descriptor_), text.data(), size, &written, nullptr)) {
            return last_error_if(true);
        }
    }
    return {};
}

std::error_code File::sync() const {
    return last_error_if(!FlushFileBuffers(handle_of(descriptor_)));
}

std::error_code replace_file(const std::filesystem::path& from, const std::filesystem::path& to) {
    constexpr DWORD how =
        MOVEFILE_REPLACE_EXISTING | MOVEFILE_COPY_ALLOWED | MOVEFILE_WRITE_THROUGH;
    // An open file cannot be replaced, and a virus scanner opens each new one for a moment.
    for (int tries_left = 20;; Sleep(50)) {
        const std::error_code error = last_error_if(!MoveFileExW(from.c_str(), to.c_str(), how));
        const bool held =
            error == std::errc::permission_denied || error == std::errc::device_or_resource_busy;
        if (!held || --tries_left == 0) {
            return error;
        }
    }
}

std::error_code write_permission(const std::filesystem::path& path) {
    if (is_device_or_pipe(path)) {
        return {};
    }
    if (_waccess(path.c_str(), W_OK) != 0) {
        return {errno, std::generic_category()};
    }
    // A spreadsheet keeps its file open, and then it cannot be replaced.
    HANDLE trial =
        CreateFileW(path.c_str(), DELETE, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                    nullptr, OPEN_EXISTING, 0, nullptr);
    if (trial == INVALID_HANDLE_VALUE) {
        return {static_cast<int>(GetLastError()), std::system_category()};
    }
    CloseHandle(trial);
    return {};
}

bool same_name(const std::filesystem::path& one, const std::filesystem::path& other) {
    return CompareStringOrdinal(one.lexically_normal().c_str(), -1,
                                other.lexically_normal().c_str(), -1, TRUE) == CSTR_EQUAL;
}

/// The full name of NUL, of CON or of a pipe is in the namespace of devices.
bool is_device_or_pipe(const std::filesystem::path& path) {
    std::error_code unknown;
    return absolute(path, unknown).native().starts_with(LR"(\\.\)");
}

bool means_no_room(std::error_code error) { return error == std::errc::no_space_on_device; }

std::filesystem::path cache_folder() {
    const wchar_t* const folder = _wgetenv(L"LOCALAPPDATA");
    return folder != nullptr ? folder : L"";
}

/// Makes the output binary, so that it has the same bytes as on any other system.
void prepare_process() {
    _setmode(_fileno(stdout), _O_BINARY);
    _setmode(_fileno(stderr), _O_BINARY);
    std::setvbuf(stderr, nullptr, _IONBF, 0);
    // The console is the shell's too, so it gets its code page back.
    static const UINT earlier = GetConsoleOutputCP();
    SetConsoleOutputCP(CP_UTF8);
    std::atexit([] { SetConsoleOutputCP(earlier); });
}

std::int64_t process_id() { return GetCurrentProcessId(); }

unsigned core_count() {
    DWORD_PTR allowed = 0;
    DWORD_PTR all = 0;
    GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all);
    return std::max(1, std::popcount(allowed));
}

std::error_code set_priority(int level) {
    constexpr std::array<DWORD, highest_priority + 1> classes{
        IDLE_PRIORITY_CLASS, BELOW_NORMAL_PRIORITY_CLASS, NORMAL_PRIORITY_CLASS,
        ABOVE_NORMAL_PRIORITY_CLASS, HIGH_PRIORITY_CLASS};
    return last_error_if(!SetPriorityClass(GetCurrentProcess(), classes.at(level)));
}

void defer_stop_signals() { SetConsoleCtrlHandler(note_console_event, TRUE); }

int stop_signal() { return caught_signal; }

/// Nothing needs blocking, since a console's events get a thread of their own.
void with_signals_blocked(const std::function<void()>& start) { start(); }

std::optional<std::size_t> terminal_columns() {
    HANDLE console = handle_of(_fileno(stderr));
    DWORD mode = 0;
    CONSOLE_SCREEN_BUFFER_INFO screen{};
    if (GetConsoleMode(console, &mode) &&
        SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING) &&
        GetConsoleScreenBufferInfo(console, &screen)) {
        return screen.dwSize.X;
    }
    return {};
}

AnyFunction opencl_function(const char* name) {
    // Not from the current folder, which may hold anybody's files.
    HMODULE loader = LoadLibraryExW(L"OpenCL.dll", nullptr, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
    const FARPROC function = loader != nullptr ? GetProcAddress(loader, name) : nullptr;
    if (function == nullptr) {
        throw std::runtime_error(loader != nullptr ? std::string("OpenCL.dll has no ") + name
                                                   : "OpenCL.dll cannot be loaded");
    }
    return reinterpret_cast<AnyFunction>(function);
}

}  // namespace mws::platform

// Windows's shells leave a * for the program to expand, and this has MinGW's start-up do so.
// NOLINTNEXTLINE(*-avoid-non-const-global-variables,*-identifier-naming): the runtime's name
int _dowildcard = -1;

/// GCC 12.2 reads a narrow path through mbrtowc, in the C locale, but writes one as UTF-8 (its bug
/// 95048). The linker sends those calls here. A surrogate pair takes two, and waits in the state.
extern "C" std::size_t __wrap_mbrtowc(wchar_t* unit, const char* text, std::size_t size,
                                      std::mbstate_t* state) {
    if (*state != 0) {
        *unit = static_cast<wchar_t>(std::exchange(*state, 0));
        return 1;
    }
    const auto bytes = std::clamp<std::size_t>(std::countl_one(std::uint8_t(*text)), 1, size);
    std::array<wchar_t, 2> units{};
    const int count = MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text,
                                          static_cast<int>(bytes), units.data(), units.size());
    *unit = units[0];
    *state = units[1];
    return count == 0 ? static_cast<std::size_t>(-1) : bytes - (count - 1);
}
