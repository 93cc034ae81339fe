#include "boinc/boinc_client.hpp"

#include <boinc/boinc_api.h>
#include <boinc/diagnostics.h>
#include <boinc/error_numbers.h>
#include <boinc/parse.h>
#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <system_error>
#include <thread>

namespace mws {

namespace {

/// The library reads the client's messages this often.
constexpr std::chrono::milliseconds message_period{100};
constexpr int disk_full_delay_seconds = 600;

/// A preference outside the range counts as unset: no task should fail on a volunteer's typing.
std::optional<double> preference(const char* xml, const char* tag, double min, double max) {
    double value = 0;
    if (xml != nullptr && parse_double(xml, tag, value) && value >= min && value <= max) {
        return value;
    }
    return std::nullopt;
}

Preferences read_preferences(const char* xml) {
    Preferences preferences{
        .gpu_target_frequency = preference(xml, "<gpu_target_frequency>", 1e-3, 1e6),
        .gpu_wait_factor = preference(xml, "<gpu_wait_factor>", 0, 100),
        .gpu_process_priority = preference(xml, "<gpu_process_priority>", 0, 4)};
    if (xml != nullptr) {
        parse_bool(xml, "gpu_non_responsive", preferences.gpu_non_responsive);
        parse_bool(xml, "no_gpu_checkpoint", preferences.no_gpu_checkpoint);
    }
    return preferences;
}

Assignment read_assignment() {
    APP_INIT_DATA data;
    boinc_get_init_data(data);
    // A GPU task is given a fraction of a core.
    Assignment assignment{.boinc = true,
                          .threads = static_cast<unsigned>(std::clamp(data.ncpus, 1.0, 4096.0)),
                          .preferences = read_preferences(data.project_preferences)};
    try {
        assignment.project_folder = data.project_dir;
    } catch (const std::filesystem::filesystem_error&) {
        // A Windows client writes this path in the system's code page. Only a cache is lost.
        assignment.project_folder.clear();
    }
    if (data.gpu_type[0] != '\0') {
        assignment.gpu = {data.gpu_type, data.gpu_opencl_dev_index, data.gpu_device_num};
    }
    return assignment;
}

BOINC_STATUS current_status() {
    BOINC_STATUS status{};
    boinc_get_status(&status);
    return status;
}

/// A task that is killed as it finishes starts again, and its stderr accumulates. The digits may
/// differ this time, as when the GPU has gone, so only the last tag's name counts.
bool printed_earlier(std::string_view tags) {
    // A device has no size, and might never end.
    std::error_code error;
    const std::uintmax_t size = std::filesystem::file_size(STDERR_FILE, error);
    std::string earlier(error ? 0 : static_cast<std::size_t>(size), '\0');
    std::ifstream(STDERR_FILE, std::ios::binary)
        .read(earlier.data(), static_cast<std::streamsize>(earlier.size()));
    return earlier.find(tags.substr(tags.rfind("</"))) != std::string::npos;
}

class BoincClient final : public Client {
public:
    explicit BoincClient(const ClientOptions& options) : stderr_in_slot_(!options.debug_boinc) {
        if (options.debug_boinc) {
            boinc_init_diagnostics(BOINC_DIAG_DUMPCALLSTACKENABLED);
        }
        if (options.checkpoint_interval) {
            boinc_set_min_checkpoint_period(
                static_cast<int>(std::ceil(*options.checkpoint_interval)));
        }
        BOINC_OPTIONS settings{};
        boinc_options_defaults(settings);
        // The library would suspend this thread alone, and quit without a checkpoint.
        settings.direct_process_action = 0;
        if (const int error = boinc_init_options(&settings); error != 0) {
            throw std::runtime_error(fmt::format("BOINC's library did not start (code {})", error));
        }
        assignment_ = read_assignment();
    }

    [[nodiscard]] const Assignment& assignment() const override { return assignment_; }

    [[nodiscard]] std::filesystem::path resolve(const std::string& name) const override {
        std::string resolved;
        return boinc_resolve_filename_s(name.c_str(), resolved) == 0 ? resolved : name;
    }

    void report_progress(double fraction, std::string_view /*note*/) override {
        boinc_fraction_done(fraction);
    }

    void print(std::string_view text) override {
        std::fwrite(text.data(), 1, text.size(), stderr);
        std::fflush(stderr);
    }

    void print_once(std::string_view text) override {
        if (stderr_in_slot_ && printed_earlier(text)) {
            print("An earlier start of this task has printed the results.\n");
            return;
        }
        std::error_code unknown;
        const std::uintmax_t size_before = std::filesystem::file_size(STDERR_FILE, unknown);
        if (std::fwrite(text.data(), 1, text.size(), stderr) != text.size() ||
            std::fflush(stderr) != 0) {
            const int error = errno;
            // A validator would take a tag that was cut short for the result.
            std::filesystem::resize_file(STDERR_FILE, size_before, unknown);
            throw std::system_error(error, std::generic_category(), "cannot write to stderr");
        }
    }

    void defer_stops() override {}

    bool must_stop() override {
        for (;; std::this_thread::sleep_for(message_period)) {
            const BOINC_STATUS status = current_status();
            if (status.quit_request || status.abort_request || status.no_heartbeat) {
                return true;
            }
            if (!status.suspended) {
                return false;
            }
        }
    }

    bool checkpoint_due() override { return boinc_time_to_checkpoint() != 0; }
    void checkpoint_done() override { boinc_checkpoint_completed(); }

    int finish(int status) override { return boinc_finish(status); }

    /// BOINC starts a task again if it exits with status 0 and has not called boinc_finish.
    int finish_stopped() override {
        return current_status().abort_request ? EXIT_ABORTED_BY_CLIENT : 0;
    }

    int finish_disk_full() override {
        // This call returns only if it too found no room. Status 0 then also asks for a restart.
        boinc_temporary_exit(disk_full_delay_seconds, "the disk is full");
        return 0;
    }

private:
    bool stderr_in_slot_;
    Assignment assignment_;
};

}  // namespace

std::unique_ptr<Client> make_boinc_client(const ClientOptions& options) {
    return std::make_unique<BoincClient>(options);
}

}  // namespace mws
