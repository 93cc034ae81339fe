#include "separation/commands/subcommands.hpp"

#include <vector>

namespace mws {

std::span<const Subcommand> subcommands() {
    // clang-format off
    static const std::vector<Subcommand> table = {
        {"evaluate", "score vectors (what runs when no command is named)", run_evaluate},
        {"validate", "check a result, compare two, or run reference workunits", run_validate},
        {"init", "write a model to start from, for a table of stars", run_init},
        {"fit", "search for the best parameters, and report them with errors", run_fit},
        {"check", "compare the stars' counts with those that a model expects", run_check},
        {"compare", "rank fits of the same stars by their evidence", run_compare},
        {"results", "write a fit's places, widths and star counts, with errors", run_results},
        {"members", "write each star's probability of belonging to each component", run_members},
        {"mock", "draw a star file from a model", run_mock},
        {"trials", "search mocks of a fit, for false alarms and completeness", run_trials},
        {"pack", "copy a survey and its tables into one folder", run_pack},
        {"sweep", "scan the likelihood over one or two parameters", run_sweep},
        {"vectors", "check a file of vectors, and write it in plain form", run_vectors},
    };
    // clang-format on
    return table;
}

int run_command(Invocation& invocation, Arguments arguments) {
    for (const Subcommand& subcommand : subcommands()) {
        if (!arguments.empty() && arguments.front() == subcommand.name) {
            return subcommand.run(invocation, arguments.subspan(1));
        }
    }
    return run_evaluate(invocation, arguments);
}

}  // namespace mws
