// The subcommand `vectors`: a file of vectors in any accepted form, written in the plain one.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "separation/commands/jobs/job.hpp"
#include "separation/commands/reports/text_output.hpp"
#include "separation/commands/subcommands.hpp"
#include "separation/input/vector_file.hpp"

namespace mws {

int run_vectors(Invocation& invocation, Arguments arguments) {
    WorkunitOptions files;
    std::optional<std::string> input_name;
    std::optional<std::string> output_name;
    OptionTable table("vectors", "",
                      "Writes each vector as a batch reads it: one a line, in the model's order,\n"
                      "with every digit, and with no titles or comments.\n\n"
                      "Example:\n  milkyway_separation vectors -a stripe.txt --vectors table.csv");
    add_model_options(table, files);
    table.section("Vectors:");
    table.add_text({"vectors", 0, "FILE", "the file to read"}, input_name);
    add_vector_columns_option(table, files);
    table.add_text({"output", 'o', "FILE", "write there, not to stdout"}, output_name);
    files.model.script_arguments = invocation.start(table, arguments);
    if (!input_name) {
        throw InputError("name the file to read with --vectors");
    }
    const std::optional<OutputFile> file = output_if_named(invocation, output_name);

    const std::unique_ptr<Job> job = load_model(invocation, files);
    VectorReader reader = job->open_vectors(invocation.input(*input_name), invocation.warner());
    TextOutput output(file);
    for (Vector vector; reader.next(vector);) {
        output.append(fmt::format("{}\n", fmt::join(vector, " ")));
    }
    output.commit();
    return 0;
}

}  // namespace mws
