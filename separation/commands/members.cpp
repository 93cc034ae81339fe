// The subcommand `members`: each star's probability of belonging to each component, as CSV.
#include <fmt/core.h>

#include "separation/commands/reports/text_output.hpp"
#include "separation/commands/running/checkpoints.hpp"
#include "separation/commands/running/loaded_workunit.hpp"
#include "separation/commands/subcommands.hpp"
#include "separation/model/parameters.hpp"

namespace mws {

int run_members(Invocation& invocation, Arguments arguments) {
    WorkunitOptions files;
    ComputeOptions compute;
    std::optional<std::string> output_name;
    OptionTable table(
        "members", "[-- VALUE...]",
        "Writes each star's l, b and r, and the probability of each component, as CSV.\n\n"
        "Example:\n  milkyway_separation members -a best.txt -s stars.txt -f -o members.csv");
    add_workunit_options(table, files);
    table.section("Members:");
    table.add_text({"output", 'o', "FILE", "write there, not to stdout"}, output_name);
    add_compute_options(table, compute);
    files.model.script_arguments = invocation.start(table, arguments);
    const std::optional<OutputFile> file = output_if_named(invocation, output_name);

    const LoadedWorkunit workunit = load_workunit(invocation, files, compute);
    const Vector& vector = only_vector(workunit.parameters);
    const Pulse pulse = progress_pulse(invocation);
    const Evaluator evaluator = workunit.evaluator.watched(pulse);
    const Result result = evaluator.evaluate(vector, {.component_likelihoods = false});
    const std::vector<double> memberships = evaluator.memberships(vector, result);

    TextOutput output(file);
    output.append("l,b,r");
    for (std::size_t component = 0; component < result.integrals.size(); ++component) {
        output.append(',' + component_name(component));
    }
    auto probability = memberships.begin();
    for (const Star& star : workunit.stars) {
        pulse();
        output.append(fmt::format("\n{},{},{}", star.l, star.b, star.r));
        for (std::size_t component = 0; component < result.integrals.size(); ++component) {
            output.append(fmt::format(",{:.10g}", *probability++));
        }
    }
    output.append("\n");
    output.commit();
    return 0;
}

}  // namespace mws
