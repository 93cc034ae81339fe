// Whoever started the program: a BOINC client, or a person at a shell.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace mws {

/// The GPU that BOINC scheduled the task on.
struct GpuAssignment {
    /// NVIDIA, ATI, intel_gpu or a vendor's name.
    std::string type;
    /// Counted within a platform. -1 if the client gave none.
    int opencl_index = -1;
    /// BOINC's own number among the GPUs of that type, or -1.
    int device_number = -1;
};

/// The volunteer's project preferences. The command line wins over each.
struct Preferences {
    std::optional<double> gpu_target_frequency;
    std::optional<double> gpu_wait_factor;
    std::optional<int> gpu_process_priority;
    bool gpu_non_responsive = false;
    bool no_gpu_checkpoint = false;
};

/// What the client says about the task. A standalone run has the defaults.
struct Assignment {
    bool boinc = false;
    std::optional<unsigned> threads;
    std::optional<GpuAssignment> gpu;
    Preferences preferences;
    /// This folder outlives the task, unlike the slot.
    std::filesystem::path project_folder;
};

/// Only the main thread may call it. Work is done in slices, and the client is asked between them.
class Client {
public:
    virtual ~Client() = default;

    [[nodiscard]] virtual const Assignment& assignment() const = 0;

    /// The file that a name on the command line stands for.
    [[nodiscard]] virtual std::filesystem::path resolve(const std::string& name) const = 0;

    /// `fraction` is from 0 to 1. A terminal shows `note` beside its bar.
    virtual void report_progress(double fraction, std::string_view note) = 0;

    /// Writes whole lines to stderr.
    virtual void print(std::string_view text) = 0;

    /// Prints the result tags, unless an earlier start of this task has. Throws on a full disk.
    virtual void print_once(std::string_view text) = 0;

    /// From now on the caller polls must_stop, so signals need not end the process on the spot.
    virtual void defer_stops() = 0;

    /// Blocks while the task is suspended. If true, save the work and leave.
    virtual bool must_stop() = 0;

    /// If it returns true, call checkpoint_done, whether or not the checkpoint could be written.
    virtual bool checkpoint_due() = 0;
    virtual void checkpoint_done() = 0;

    /// Each ends the run and gives main's exit status: the work is over, or must_stop cut it short.
    virtual int finish(int status) = 0;
    virtual int finish_stopped() = 0;
    /// Ends a run whose output found no room. BOINC tries the task again later.
    virtual int finish_disk_full() { return finish(1); }
};

struct ClientOptions {
    /// Seconds between checkpoints. Under BOINC, the volunteer's setting if that is longer.
    std::optional<double> checkpoint_interval;
    /// Under BOINC, leave stderr where it is.
    bool debug_boinc = false;
};

}  // namespace mws
