// The subcommand `pack`: a survey and its tables in one folder, as a BOINC workunit needs them.
#include "separation/commands/jobs/job.hpp"
#include "separation/commands/subcommands.hpp"

namespace mws {

int run_pack(Invocation& invocation, Arguments arguments) {
    WorkunitOptions files;
    std::optional<std::filesystem::path> folder;
    OptionTable table(
        "pack", "",
        "Copies a survey and every table that it names into one folder, as plain text.\n"
        "The survey becomes astronomy_parameters.txt, and the table of -s becomes stars.txt.\n\n"
        "Example:\n  milkyway_separation pack -a north.lua -o packed");
    add_workunit_options(table, files);
    table.add_text({"output", 'o', "FOLDER", "made if it is not there"}, folder);
    files.model.script_arguments = invocation.start(table, arguments);
    if (!folder) {
        throw InputError("name the folder with --output");
    }
    load_model(invocation, files)->pack(*folder);
    return 0;
}

}  // namespace mws
