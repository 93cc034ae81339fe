#include "separation/commands/running/invocation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include "boinc/boinc_client.hpp"
#include "common/platform/platform.hpp"
#include "separation/commands/running/terminal_client.hpp"
#include "separation/input/archive.hpp"

namespace mws {

namespace {

constexpr std::string_view copyright_notice =
    "This program is free software under the GNU General Public License, version 3 or later.\n"
    "It comes with no warranty. It implements the model of MilkyWay@home's separation search.\n";

void refuse_if_among(const std::filesystem::path& path,
                     const std::vector<std::filesystem::path>& others, std::string_view reason) {
    for (const std::filesystem::path& other : others) {
        if (platform::same_name(real_path(path), real_path(other))) {
            throw InputError(fmt::format("{}: {}", path.string(), reason));
        }
    }
}

std::unique_ptr<Client> connect_client(const ClientOptions& options) {
#ifdef MWS_BOINC
    // Outside a slot, BOINC's library would take over stderr, leave files and sleep.
    if (std::filesystem::exists("init_data.xml")) {
        return make_boinc_client(options);
    }
#endif
    return make_terminal_client(options);
}

constexpr const char* unpacked_folder = "separation_inputs";

constexpr std::string_view input_is_output = "this file is an input, and would be overwritten";

}  // namespace

std::string_view application_version() { return MWS_VERSION; }

std::string application_title() {
    return "milkyway_separation " MWS_VERSION " " MWS_PLATFORM " double";
}

void print_output(std::string_view text) {
    if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() ||
        std::fflush(stdout) != 0) {
        throw std::system_error(errno, std::generic_category(), "cannot write to stdout");
    }
}

void Invocation::add_checkpoint_options(OptionTable& table) {
    table.section("Checkpoints:");
    table.add_real(
        tuning({"checkpoint-interval", 0, "SECONDS", "time between checkpoints (default 60)"}),
        checkpoints_.interval, 0, 1e9);
    table.add_flag({"ignore-checkpoint", 'i', "", "start from the beginning"}, checkpoints_.ignore);
    table.add_flag({"cleanup-checkpoint", 'c', "", "after success, remove any run's checkpoint"},
                   checkpoints_.cleanup);
    outputs_.emplace_back(checkpoint_name);
}

void Invocation::add_general_options(OptionTable& table) {
    table.section("General:");
    table.add_text(
        {"inputs", 0, "FILE", "a tar archive, whose files stand for those of their names"},
        archive_);
    table.add_integer(tuning({"process-priority", 'b', "N", "0 (lowest) to 4; 2 is normal"}),
                      priority_, 0, platform::highest_priority);
    table.add_flag({"debug-boinc", 'g', "", "under BOINC, leave stderr where it is"}, debug_boinc_);
    table.add_flag({"verbose", 0, "", "say what was read and chosen"}, verbose_);
    table.add({"version", 'v', "", "show the version"}, [](const std::string&) {
        print_output(application_title() + "\n");
        throw Answered{};
    });
    table.add({"copyright", 0, "", "show the licence"}, [](const std::string&) {
        print_output(fmt::format("{}\n{}", application_title(), copyright_notice));
        throw Answered{};
    });
}

std::vector<std::string> Invocation::start(OptionTable& table, Arguments arguments) {
    add_general_options(table);
    // Under BOINC, stderr reaches the project only once the client is connected.
    std::vector<std::string> warnings;
    std::vector<std::string> operands =
        table.parse(arguments, [&](const std::string& text) { warnings.push_back(text); });
    if (!client_) {
        client_ = connect_client({checkpoints_.interval, debug_boinc_});
    }
    std::ranges::for_each(warnings, warner());
    if (!priority_ && assignment().gpu) {
        priority_ = assignment().preferences.gpu_process_priority;
    }
    set_priority();
    if (archive_) {
        unpacked_ = unpack_archive(input(*archive_), unpacked_folder);
    }
    return operands;
}

void Invocation::set_priority() const {
    if (const auto error = priority_ ? platform::set_priority(*priority_) : std::error_code()) {
        warn(fmt::format("cannot take priority {}: {}", *priority_, error.message()));
    }
}

void Invocation::say(std::string_view line) const {
    const std::string text = fmt::format("{}\n", line);
    if (client_) {
        client_->print(text);
    } else {
        std::fputs(text.c_str(), stderr);
    }
}

void Invocation::detail(std::string_view line) const {
    if (verbose_) {
        say(line);
    }
}

void Invocation::warn(std::string_view message) const {
    if (warned_.emplace(message).second) {
        say(fmt::format("Warning: {}", message));
    }
}

Warn Invocation::warner() const {
    return [this](const std::string& message) { warn(message); };
}

std::filesystem::path Invocation::input(const std::string& name) {
    if (name.empty()) {
        throw InputError("the name of an input file is empty");
    }
    std::filesystem::path path = unpacked_.contains(name)
                                     ? std::filesystem::path(unpacked_folder) / name
                                     : client_->resolve(name);
    refuse_if_among(path, outputs_, input_is_output);
    inputs_.push_back(path);
    return path;
}

void Invocation::claim(const std::filesystem::path& output) {
    refuse_if_among(output, inputs_, input_is_output);
    refuse_if_among(output, outputs_, "this file would be written twice");
    outputs_.push_back(output);
}

OutputFile Invocation::output(const std::string& name, bool resumable) {
    if (name.empty()) {
        throw InputError("the name of an output file is empty");
    }
    OutputFile file = OutputFile::at(client_->resolve(name));
    if (!file.partial.empty()) {
        // BOINC clears the slot after a task, but not the project's folder.
        if (assignment().boinc) {
            file.partial = name + ".partial";
        }
        file.resumable = resumable;
        claim(file.path);
        claim(file.partial);
    }
    file.check_writable();
    return file;
}

int Invocation::fail(std::string_view message) const {
    say(fmt::format("Error: {}", message));
    return 1;
}

int Invocation::finish(int status) { return client_ ? client_->finish(status) : status; }

}  // namespace mws
