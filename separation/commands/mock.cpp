// The subcommand `mock`: a star file drawn from a model.
#include "separation/fit/mock.hpp"

#include <fmt/core.h>

#include <cstdint>
#include <limits>

#include "separation/commands/reports/text_output.hpp"
#include "separation/commands/running/checkpoints.hpp"
#include "separation/commands/running/loaded_workunit.hpp"
#include "separation/commands/subcommands.hpp"
#include "separation/input/star_file.hpp"

namespace mws {

int run_mock(Invocation& invocation, Arguments arguments) {
    WorkunitOptions files;
    std::size_t count = 10'000;
    std::uint64_t seed = 1;
    std::optional<std::string> output_name;
    std::optional<std::string> labels_name;
    OptionTable table(
        "mock", "[-- VALUE...]",
        "Draws a star file from the model, as the survey would see it.\n\n"
        "Example:\n  milkyway_separation mock -a stripe.txt -f --count 20000 -o mock.txt");
    add_model_options(table, files);
    table.section("Catalogue:");
    table.add_integer({"count", 'n', "N", "how many stars (default 10000)"}, count, 1,
                      limits::stars);
    table.add_integer({"seed", 'e', "N", "of the random numbers (default 1)"}, seed, 0,
                      std::numeric_limits<std::int64_t>::max());
    table.add_text({"output", 'o', "FILE", "write the stars there, not to stdout"}, output_name);
    table.add_text({"labels", 0, "FILE", "write each star's component there, 0 for the background"},
                   labels_name);
    // Accepted, so that one list of options serves every command. A mock takes one thread.
    ComputeOptions unused;
    add_compute_options(table, unused);
    files.model.script_arguments = invocation.start(table, arguments);
    const std::optional<OutputFile> star_file = output_if_named(invocation, output_name);
    const std::optional<OutputFile> label_file = output_if_named(invocation, labels_name);

    const Parameters parameters = load_parameters(invocation, files);
    const MockCatalogue mock =
        draw_mock(with_vector(parameters.file.model, only_vector(parameters)), count, seed,
                  progress_reporter(invocation));
    TextOutput stars(star_file);
    stars.append(format_star_file(mock.stars));
    stars.commit();
    if (label_file) {
        TextOutput labels(label_file);
        for (const std::size_t component : mock.components) {
            labels.append(fmt::format("{}\n", component));
        }
        labels.commit();
    }
    return 0;
}

}  // namespace mws
