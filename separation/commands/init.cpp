// The subcommand `init`: a model to start from, for a table of stars.
#include "separation/commands/options/workunit_options.hpp"
#include "separation/commands/running/checkpoints.hpp"
#include "separation/commands/subcommands.hpp"
#include "separation/input/starter.hpp"

namespace mws {
namespace {

survey::Tracer tracer_from(const std::string& list) {
    const std::vector<std::string> words = comma_separated(list);
    if (list == "sdss_turnoff") {
        return {};
    }
    if (words.size() == 1) {
        return plain_distances(parse_real_number(words[0], 0, 0.9));
    }
    if (words.size() != 2) {
        throw InputError(
            "it takes an absolute magnitude and a spread, such as 0.6,0.12; the relative error of "
            "distances, such as 0.03; or sdss_turnoff");
    }
    return {std::nullopt, parse_real_number(words[0], -30, 30), parse_real_number(words[1], 0, 30)};
}

}  // namespace

int run_init(Invocation& invocation, Arguments arguments) {
    WorkunitOptions files;
    std::optional<std::string> name;
    std::optional<survey::Tracer> tracer;
    OptionTable table(
        "init", "",
        "Finds the sky, the holes and the magnitudes of the stars, and writes a model to start "
        "from:\na workunit's for l, b and r in one SDSS stripe, and otherwise a survey.\n\n"
        "Example:\n  milkyway_separation init -s stars.txt -o model.lua");
    table.section("Stars:");
    add_star_options(table, files);
    table.add({"tracer", 0, "M,SPREAD",
               "their absolute magnitudes; or the distances' error, as 0.03; or sdss_turnoff"},
              [&](const std::string& list) { tracer = tracer_from(list); });
    table.add_text({"output", 'o', "FILE", "where to write the model"}, name);
    if (!invocation.start(table, arguments).empty() || !name) {
        throw InputError("name the stars with -s, and the model to write with -o");
    }
    const std::filesystem::path stars = invocation.input(files.star_file);
    const OutputFile model = invocation.output(*name);
    const StarRequest request = starter_request(files.star_columns, tracer);
    const Starter starter =
        starter_for(*open_star_table(stars, request), model.path, request, tracer,
                    {invocation.warner(), invocation.sayer(), progress_pulse(invocation)});
    require_no_loss(starter, model.path);
    if (!starter.pixels.empty()) {
        invocation.output(pixel_file_beside(model.path).string()).write(starter.pixels);
    }
    model.write(starter.model);
    print_output(starter.summary);
    return 0;
}

}  // namespace mws
