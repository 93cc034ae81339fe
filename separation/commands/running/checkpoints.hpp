// Long work that reports its progress, can be stopped, and goes on where it left off.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "boinc/checkpoint_file.hpp"
#include "common/bytes.hpp"
#include "common/pulse.hpp"
#include "separation/commands/running/invocation.hpp"

namespace mws {

/// Thrown when the client or a signal has ended the run early. Let it reach main.
struct Stopped {};

/// How a command saves its work.
struct SavedWork {
    /// Such as "fit", and the version of the layout that `save` writes.
    std::string kind;
    std::uint64_t version = 1;
    /// Writes all that decides the result. Called only if a checkpoint is read or written.
    std::function<void(ByteWriter& out)> describe_inputs;
    /// Empty for work that cannot be saved; it can still be suspended and stopped.
    std::function<void(ByteWriter& out)> save;
    /// Gets a state of `version` or earlier. To refuse it, throw FormatError and change nothing.
    std::function<void(ByteReader& in, std::uint64_t version)> restore;
    /// If set, called after each checkpoint that reached the disk.
    std::function<void()> saved;
    /// If set, no checkpoint is taken while it gives false. See Job::may_checkpoint.
    std::function<bool()> allowed;
};

/// Use: resume, then poll after each slice of work, write the outputs, and complete.
class Checkpoints {
public:
    Checkpoints(Invocation& invocation, SavedWork work);

    /// Restores the work if the folder has its checkpoint, and says whether it did.
    /// A damaged one is set aside with a message. Another run's stays where it is, and this run's
    /// then takes a name of its own; but a BOINC slot has only one run, so there it is set aside.
    bool resume();

    /// Call about ten times a second, while the state is fit to save. Reports progress, blocks
    /// while the task is suspended, and saves when that is due. If the run must end, it saves and
    /// throws Stopped. A checkpoint that cannot be written costs a warning.
    void poll(double fraction, std::string_view note = {});

    /// The outputs are written, so the checkpoint may go.
    void complete();

private:
    const std::string& inputs();
    /// Where the checkpoint goes while another run's has the usual name.
    std::string own_name();
    /// Why a checkpoint is another run's, if it is.
    std::optional<std::string> foreign(const Checkpoint& checkpoint);
    bool usual_name_is_taken();
    void restore();
    [[nodiscard]] bool can_save() const;
    bool save();

    Invocation& invocation_;
    SavedWork work_;
    std::optional<std::string> inputs_;
    std::string name_ = checkpoint_name;
    bool on_disk_ = false;
    bool failing_ = false;
};

/// Reports the share that is done of work that has no checkpoints. It throws Stopped.
std::function<void(double)> progress_reporter(Invocation& invocation);

/// The same, for a step that leaves that share as it is.
Pulse progress_pulse(Invocation& invocation, double fraction = 0);

}  // namespace mws
