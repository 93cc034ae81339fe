// The subcommand `mock`: a star file drawn from a model.
#include "separation/fit/mock.hpp"

#include <fmt/format.h>

#include <cstdint>
#include <limits>

#include "separation/commands/reports/text_output.hpp"
#include "separation/commands/running/checkpoints.hpp"
#include "separation/commands/running/loaded_workunit.hpp"
#include "separation/commands/subcommands.hpp"
#include "separation/fit/survey/mock.hpp"
#include "separation/input/star_file.hpp"

namespace mws {
namespace {

void write_survey_mock(const survey::Survey& model, const survey::Mock& mock, const Pulse& pulse,
                       TextOutput& output) {
    output.append("l,b,magnitude,field,component\n");
    for (std::size_t at = 0; const survey::ObservedStar& star : mock.stars) {
        pulse();
        output.append(fmt::format("{},{},{},{},{}\n", star.l, star.b, star.magnitude,
                                  model.fields[star.field].name,
                                  model.components[mock.components[at++]].name));
    }
}

}  // namespace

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
    // A workunit's mock takes one thread.
    ComputeOptions compute;
    add_compute_options(table, compute);
    files.model.script_arguments = invocation.start(table, arguments);
    const std::optional<OutputFile> star_file = output_if_named(invocation, output_name);
    const std::optional<OutputFile> label_file = output_if_named(invocation, labels_name);

    const AnyParameters parameters = load_model(invocation, files);
    TextOutput stars(star_file);
    std::vector<std::size_t> components;
    if (const auto* stripe = std::get_if<Parameters>(&parameters)) {
        MockCatalogue mock =
            draw_mock(with_vector(stripe->file.model, only_vector(stripe->vectors)),
                      count.value_or(10'000), seed, progress_reporter(invocation));
        stars.append(format_star_file(mock.stars));
        components = std::move(mock.components);
    } else {
        const auto& [model, vectors] = std::get<SurveyParameters>(parameters);
        for (const survey::Field& field : model.fields) {
            // A mock may stand in for a missing catalogue, but never replace one.
            if (std::filesystem::exists(field.stars)) {
                invocation.input(field.stars);
            }
        }
        survey::Mock mock = draw_mock(with_vector(model, only_vector(vectors)), count, seed,
                                      *cpu_for(invocation, compute), progress_reporter(invocation));
        write_survey_mock(model, mock, progress_pulse(invocation, 1), stars);
        components = std::move(mock.components);
    }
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
