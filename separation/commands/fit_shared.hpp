// What the subcommands have in common.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "separation/commands/output_file.hpp"
#include "separation/commands/session.hpp"
#include "separation/commands/workunit.hpp"
#include "separation/fit/report.hpp"

namespace mws {

/// Throws InputError if the command line gave a bundle.
const Vector& only_vector(const Parameters& parameters);

std::vector<std::string> comma_separated(const std::string& list);

/// Names, and whether to free them, in the order typed.
using Freedoms = std::vector<std::pair<std::string, bool>>;

/// --fix and --free.
void add_freedom_options(OptionTable& table, Freedoms& freedoms);
void apply_freedoms(const Freedoms& freedoms, ParameterFile& file);

/// Throws InputError, which names the file.
FitReport read_fit_report(const std::filesystem::path& path);

std::optional<OutputFile> output_if_named(Session& session, const std::optional<std::string>& name);

/// Text in parts, for a file that appears when it is whole, or else for stdout.
class TextOutput {
public:
    explicit TextOutput(const std::optional<OutputFile>& file);

    void append(std::string_view text);
    void commit();

private:
    void flush();

    std::optional<OutputWriter> writer_;
    std::string pending_;
};

/// Reports the share that is done of work that has no checkpoints. It throws Stopped.
std::function<void(double)> progress_reporter(Session& session);

}  // namespace mws
