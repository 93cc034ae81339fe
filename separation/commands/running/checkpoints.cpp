#include "separation/commands/running/checkpoints.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <memory>
#include <system_error>
#include <utility>

namespace mws {

namespace {

constexpr std::uintmax_t largest_checkpoint = std::uintmax_t{1} << 30;

Checkpoint read_checkpoint(const std::string& name) {
    std::error_code error;
    std::ifstream file(name, std::ios::binary);
    if (std::filesystem::file_size(name, error) > largest_checkpoint || error || !file) {
        throw FormatError("it cannot be read");
    }
    return decode_checkpoint(std::string(std::istreambuf_iterator<char>(file), {}));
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

std::string Checkpoints::own_name() {
    return fmt::format("{}-{:08x}", checkpoint_name, checksum(inputs(), checksum(work_.kind)));
}

std::optional<std::string> Checkpoints::foreign(const Checkpoint& checkpoint) {
    if (checkpoint.kind != work_.kind) {
        return fmt::format("it belongs to the command '{}'", checkpoint.kind);
    }
    if (checkpoint.version > work_.version) {
        return "it was written by a later release";
    }
    if (checkpoint.inputs != inputs()) {
        return "it belongs to a run with other inputs or options";
    }
    return {};
}

bool Checkpoints::usual_name_is_taken() {
    try {
        return !invocation_.assignment().boinc && foreign(read_checkpoint(checkpoint_name));
    } catch (const FormatError&) {
        return false;
    }
}

bool Checkpoints::resume() {
    // With nothing to save, a signal may as well end the process.
    if (work_.save) {
        invocation_.client().defer_stops();
    }
    if (!work_.restore || invocation_.checkpoint_options().ignore) {
        return false;
    }
    // Describing the inputs takes a pass over the stars, so it waits until there is a checkpoint.
    std::error_code error;
    if (std::ranges::none_of(std::filesystem::directory_iterator(".", error), [](const auto& file) {
            return file.path().filename().native().starts_with(
                std::filesystem::path(checkpoint_name).native());
        })) {
        return false;
    }
    if (std::filesystem::exists(own_name(), error)) {
        name_ = own_name();
    } else if (!std::filesystem::exists(name_, error)) {
        return false;
    } else if (usual_name_is_taken()) {
        invocation_.say(
            fmt::format("{} is left as it is, because {}. This work starts from the beginning.",
                        name_, foreign(read_checkpoint(name_)).value()));
        return false;
    }
    try {
        restore();
    } catch (const FormatError& reason) {
        const std::string aside = name_ + ".rejected";
        std::filesystem::rename(name_, aside, error);
        invocation_.warn(fmt::format("{} is {}, because {}. The work starts from the beginning.",
                                     name_, error ? "ignored" : "set aside as " + aside,
                                     reason.what()));
        return false;
    }
    invocation_.say(fmt::format("Resuming from {}", name_));
    on_disk_ = true;
    return true;
}

void Checkpoints::restore() {
    const Checkpoint checkpoint = read_checkpoint(name_);
    if (const auto reason = foreign(checkpoint)) {
        throw FormatError(*reason);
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
        if (std::error_code absent;
            !on_disk_ && (usual_name_is_taken() || std::filesystem::exists(own_name(), absent))) {
            name_ = own_name();
        }
        OutputFile{name_, name_ + ".partial"}.write(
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
                                          100 * fraction, name_)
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
        std::filesystem::remove(name_, unknown);
    }
    OutputFile{name_, name_ + ".partial"}.remove_stale_partial();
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
