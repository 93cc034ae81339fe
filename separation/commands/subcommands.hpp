// The commands. To add one, declare it here and give it a row in subcommands.cpp.
#pragma once

#include <span>
#include <string_view>

#include "separation/commands/options.hpp"
#include "separation/commands/session.hpp"

namespace mws {

/// Returns the exit status. An exception becomes a message and status 1.
using Command = int (*)(Session& session, Arguments arguments);

struct Subcommand {
    std::string_view name;
    /// One line for --help.
    std::string_view summary;
    Command run;
};

std::span<const Subcommand> subcommands();

/// Runs the subcommand that the first argument names.
int run_command(Session& session, Arguments arguments);

/// What runs when no subcommand is named.
int run_evaluate(Session& session, Arguments arguments);
int run_validate(Session& session, Arguments arguments);

int run_fit(Session& session, Arguments arguments);
int run_members(Session& session, Arguments arguments);
int run_mock(Session& session, Arguments arguments);
int run_sweep(Session& session, Arguments arguments);
int run_vectors(Session& session, Arguments arguments);

}  // namespace mws
