// The commands. To add one, declare it here and give it a row in subcommands.cpp.
#pragma once

#include <span>
#include <string_view>

#include "separation/commands/options/option_table.hpp"
#include "separation/commands/running/invocation.hpp"

namespace mws {

/// Returns the exit status. An exception becomes a message and status 1.
using Command = int (*)(Invocation& invocation, Arguments arguments);

struct Subcommand {
    std::string_view name;
    /// One line for --help.
    std::string_view summary;
    Command run;
};

std::span<const Subcommand> subcommands();

/// Runs the subcommand that the first argument names.
int run_command(Invocation& invocation, Arguments arguments);

/// What runs when no subcommand is named.
int run_evaluate(Invocation& invocation, Arguments arguments);
int run_validate(Invocation& invocation, Arguments arguments);

int run_check(Invocation& invocation, Arguments arguments);
int run_fit(Invocation& invocation, Arguments arguments);
int run_init(Invocation& invocation, Arguments arguments);
int run_members(Invocation& invocation, Arguments arguments);
int run_mock(Invocation& invocation, Arguments arguments);
int run_compare(Invocation& invocation, Arguments arguments);
int run_pack(Invocation& invocation, Arguments arguments);
int run_results(Invocation& invocation, Arguments arguments);
int run_sweep(Invocation& invocation, Arguments arguments);
int run_trials(Invocation& invocation, Arguments arguments);
int run_vectors(Invocation& invocation, Arguments arguments);

}  // namespace mws
