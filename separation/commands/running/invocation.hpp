// What every command has: the client, messages, and the files that it reads and writes.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "boinc/client.hpp"
#include "common/error.hpp"
#include "common/output_file.hpp"
#include "separation/commands/options/option_table.hpp"

namespace mws {

/// "milkyway_separation VERSION SYSTEM ARCH double".
std::string application_title();
std::string_view application_version();

inline constexpr const char* checkpoint_name = "separation_checkpoint";

struct CheckpointOptions {
    bool ignore = false;
    bool cleanup = false;
    std::optional<double> interval;
};

/// main makes one and ends it. For the main thread alone.
class Invocation {
public:
    /// Without a client, `start` connects to one.
    explicit Invocation(std::unique_ptr<Client> client = nullptr) : client_(std::move(client)) {}

    /// Adds -i, -c and --checkpoint-interval, for a command that uses Checkpoints.
    void add_checkpoint_options(OptionTable& table);

    /// A command's first step. Adds the options that all have (--verbose, --version, -g, -b and so
    /// on), parses, and connects to the client. Returns the words that are not options.
    std::vector<std::string> start(OptionTable& table, Arguments arguments);

    [[nodiscard]] bool connected() const { return client_ != nullptr; }
    [[nodiscard]] Client& client() const { return *client_; }
    [[nodiscard]] const Assignment& assignment() const { return client_->assignment(); }
    [[nodiscard]] const CheckpointOptions& checkpoint_options() const { return checkpoints_; }
    [[nodiscard]] bool verbose() const { return verbose_; }

    // Each writes a line to stderr: always; only with --verbose; once, after "Warning: ".
    void say(std::string_view line) const;
    void detail(std::string_view line) const;
    void warn(std::string_view message) const;
    /// `warn`, for the libraries.
    [[nodiscard]] Warn warner() const;
    /// `say`, for the libraries.
    [[nodiscard]] Warn sayer() const {
        return [this](const std::string& line) { say(line); };
    }

    /// Resolves the name of a file to read, which may be one of --inputs. Throws InputError if it
    /// is one of the outputs.
    std::filesystem::path input(const std::string& name);

    /// Resolves the name of a file to write. Call it before computing: it throws InputError if the
    /// file cannot be written, or is an input or another output, or if it is `resumable` and
    /// another run is writing it.
    OutputFile output(const std::string& name, bool resumable = false);

    /// Prints the error, and gives the exit status for it.
    [[nodiscard]] int fail(std::string_view message) const;
    /// main's last step.
    int finish(int status);

private:
    void add_general_options(OptionTable& table);
    void set_priority() const;
    void claim(const std::filesystem::path& output);

    std::unique_ptr<Client> client_;
    CheckpointOptions checkpoints_;
    std::optional<int> priority_;
    mutable std::set<std::string, std::less<>> warned_;
    /// The archive of --inputs, and the names of its files.
    std::optional<std::string> archive_;
    std::set<std::string> unpacked_;
    bool verbose_ = false;
    bool debug_boinc_ = false;
    std::vector<std::filesystem::path> inputs_;
    std::vector<std::filesystem::path> outputs_;
};

/// Writes to stdout, and throws if that fails.
void print_output(std::string_view text);

}  // namespace mws
