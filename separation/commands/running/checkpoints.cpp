#include "separation/commands/running/checkpoints.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <fstream>
#include <iterator>
#include <memory>
#include <system_error>
#include <utility>

#include "boinc/checkpoint_file.hpp"

namespace mws {

namespace {

constexpr std::uintmax_t largest_checkpoint = std::uintmax_t{1} << 30;

std::string checkpoint_with(const char* suffix) { return std::string(checkpoint_name) + suffix; }

std::string read_checkpoint_bytes() {
    std::error_code error;
    std::ifstream file(checkpoint_name, std::ios::binary);
    if (std::filesystem::file_size(checkpoint_name, error) > largest_checkpoint || error || !file) {
        throw FormatError("it cannot be read");
    }
    return {std::istreambuf_iterator<char>(file), {}};
}

}  // namespace

Checkpoints::Checkpoints(Invocation& invocation, SavedWork work)
    : invocation_(invocation), work_(std::move(work)) {}

const std::string& Checkpoints::inputs() {
    if (!inputs_) {
        ByteWriter out;
        work_.describe_inputs(out);
        inputs_ = out.bytes();
    }
    return *inputs_;
}

bool Checkpoints::resume() {
    // With nothing to save, a signal may as well end the process.
    if (work_.save) {
        invocation_.client().defer_stops();
    }
    std::error_code error;
    if (!work_.restore || invocation_.checkpoint_options().ignore ||
        !std::filesystem::exists(checkpoint_name, error)) {
        return false;
    }
    try {
        restore();
    } catch (const FormatError& reason) {
        const std::string aside = checkpoint_with(".rejected");
        std::filesystem::rename(checkpoint_name, aside, error);
        invocation_.warn(fmt::format("{} is {}, because {}. The work starts from the beginning.",
                                     checkpoint_name, error ? "ignored" : "set aside as " + aside,
                                     reason.what()));
        return false;
    }
    invocation_.say(fmt::format("Resuming from {}", checkpoint_name));
    on_disk_ = true;
    return true;
}

void Checkpoints::restore() {
    const Checkpoint checkpoint = decode_checkpoint(read_checkpoint_bytes());
    if (checkpoint.kind != work_.kind) {
        throw FormatError(fmt::format("it belongs to the command '{}'", checkpoint.kind));
    }
    if (checkpoint.version > work_.version) {
        throw FormatError("it was written by a later release");
    }
    if (checkpoint.inputs != inputs()) {
        throw FormatError("it belongs to a run with other inputs or options");
    }
    ByteReader state(checkpoint.state);
    work_.restore(state, checkpoint.version);
}

bool Checkpoints::can_save() const { return work_.save && (!work_.allowed || work_.allowed()); }

bool Checkpoints::save() {
    if (!can_save()) {
        return false;
    }
    try {
        ByteWriter state;
        work_.save(state);
        OutputFile{checkpoint_name, checkpoint_with(".partial")}.write(
            encode_checkpoint({work_.kind, work_.version, inputs(), state.bytes()}));
    } catch (const std::system_error& error) {
        // BOINC returns only the end of stderr, so a lasting fault is reported once.
        if (!std::exchange(failing_, true)) {
            invocation_.warn(fmt::format("no checkpoint was taken: {}", error.what()));
        }
        return false;
    }
    failing_ = false;
    on_disk_ = true;
    if (work_.saved) {
        work_.saved();
    }
    return true;
}

void Checkpoints::poll(double fraction, std::string_view note) {
    Client& client = invocation_.client();
    client.report_progress(fraction, note);
    if (client.must_stop()) {
        invocation_.say(save()
                            ? fmt::format("Stopped at {:.1f}%. The same command goes on from {}.",
                                          100 * fraction, checkpoint_name)
                            : "Stopped.");
        throw Stopped{};
    }
    if (can_save() && client.checkpoint_due()) {
        save();
        client.checkpoint_done();
    }
}

void Checkpoints::complete() {
    invocation_.client().report_progress(1, "");
    // BOINC may yet restart the task, and clears the slot itself once it is over.
    if (invocation_.checkpoint_options().cleanup || (on_disk_ && !invocation_.assignment().boinc)) {
        std::error_code unknown;
        std::filesystem::remove(checkpoint_name, unknown);
    }
    OutputFile{checkpoint_name, checkpoint_with(".partial")}.remove_stale_partial();
}

std::function<void(double)> progress_reporter(Invocation& invocation) {
    return [checkpoints = std::make_shared<Checkpoints>(invocation, SavedWork{})](double fraction) {
        checkpoints->poll(fraction);
    };
}

Pulse progress_pulse(Invocation& invocation, double fraction) {
    return supervised([report = progress_reporter(invocation), fraction] { report(fraction); });
}

}  // namespace mws
