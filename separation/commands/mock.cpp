// The subcommand `mock`: a star file drawn from a model.

#include <fmt/format.h>

#include <cstdint>
#include <limits>

#include "separation/commands/jobs/job.hpp"
#include "separation/commands/reports/text_output.hpp"
#include "separation/commands/subcommands.hpp"

namespace mws {

int run_mock(Invocation& invocation, Arguments arguments) {
    WorkunitOptions files;
    std::optional<std::size_t> count;
    std::uint64_t seed = 1;
    std::optional<std::string> output_name;
    std::optional<std::string> labels_name;
    OptionTable table(
        "mock", "[-- VALUE...]",
        "Draws a star file from the model, as the survey would see it. A survey's is CSV.\n\n"
        "Example:\n  milkyway_separation mock -a stripe.txt -f --count 20000 -o mock.txt");
    add_model_options(table, files);
    table.section("Catalogue:");
    table.add_integer(
        {"count", 'n', "N", "how many stars (default 10000, or what a survey expects)"}, count, 1,
        limits::stars);
    table.add_integer({"seed", 'e', "N", "of the random numbers (default 1)"}, seed, 0,
                      std::numeric_limits<std::int64_t>::max());
    table.add_text({"output", 'o', "FILE", "write the stars there, not to stdout"}, output_name);
    table.add_text({"labels", 0, "FILE", "write each star's component there, 0 for the background"},
                   labels_name);
    ComputeOptions compute;
    add_compute_options(table, compute);
    files.model.script_arguments = invocation.start(table, arguments);
    const std::optional<OutputFile> star_file = output_if_named(invocation, output_name);
    const std::optional<OutputFile> label_file = output_if_named(invocation, labels_name);

    const std::unique_ptr<Job> job = load_model(invocation, files);
    TextOutput stars(star_file);
    const std::vector<std::size_t> components = job->write_mock(count, seed, compute, stars);
    stars.commit();
    if (label_file) {
        TextOutput labels(label_file);
        for (const std::size_t component : components) {
            labels.append(fmt::format("{}\n", component));
        }
        labels.commit();
    }
    return 0;
}

}  // namespace mws
