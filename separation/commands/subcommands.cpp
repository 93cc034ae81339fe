#include "separation/commands/subcommands.hpp"

#include <vector>

namespace mws {

std::span<const Subcommand> subcommands() {
    // clang-format off
    static const std::vector<Subcommand> table = {
        {"evaluate", "score vectors (what runs when no command is named)", run_evaluate},
        {"validate", "run reference workunits, or compare two results", run_validate},
    };
    // clang-format on
    return table;
}

int run_command(Session& session, Arguments arguments) {
    for (const Subcommand& subcommand : subcommands()) {
        if (!arguments.empty() && arguments.front() == subcommand.name) {
            return subcommand.run(session, arguments.subspan(1));
        }
    }
    return run_evaluate(session, arguments);
}

}  // namespace mws
