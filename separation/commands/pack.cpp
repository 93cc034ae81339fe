// The subcommand `pack`: a survey and its tables in one folder, as a BOINC workunit needs them.
#include <fmt/format.h>

#include <fstream>
#include <iterator>

#include "separation/commands/running/loaded_workunit.hpp"
#include "separation/commands/subcommands.hpp"

namespace mws {

int run_pack(Invocation& invocation, Arguments arguments) {
    WorkunitOptions files;
    std::optional<std::filesystem::path> folder;
    OptionTable table(
        "pack", "",
        "Copies a survey and every table that it names into one folder, under plain names.\n"
        "The survey becomes astronomy_parameters.txt, and the table of -s becomes stars.txt.\n\n"
        "Example:\n  milkyway_separation pack -a north.lua -o packed");
    add_workunit_options(table, files);
    table.add_text({"output", 'o', "FOLDER", "made if it is not there"}, folder);
    files.model.script_arguments = invocation.start(table, arguments);
    if (!folder) {
        throw InputError("name the folder with --output");
    }
    AnyParameters parameters = load_model(invocation, files);
    auto* const given = std::get_if<SurveyParameters>(&parameters);
    if (given == nullptr) {
        throw InputError(
            fmt::format("{} is no survey, and needs no packing", files.parameter_file));
    }

    // By new name. All are claimed before any is written, so that none overwrites an input.
    std::map<std::string, std::filesystem::path> copies;
    const auto take = [&](std::string& name, const std::string& plain) {
        if (!name.empty()) {
            copies.emplace(plain, invocation.input(std::exchange(name, plain)));
        }
    };
    const WorkunitOptions usual;
    if (files.names_stars) {
        take(files.star_file, usual.star_file);
    }
    survey::Survey packed = with_vector(given->survey, only_vector(given->vectors));
    for (std::size_t number = 1; survey::Field & field : packed.fields) {
        field.stars = files.names_stars ? "" : field.stars;
        take(field.stars, fmt::format("stars-{}.txt", number));
        take(field.footprint.pixel_file, fmt::format("pixels-{}.txt", number++));
    }
    std::filesystem::create_directories(*folder);
    const OutputFile model = invocation.output((*folder / usual.parameter_file).string());
    std::vector<std::pair<OutputFile, std::filesystem::path>> outputs;
    outputs.reserve(copies.size());
    for (const auto& [plain, source] : copies) {
        outputs.emplace_back(invocation.output((*folder / plain).string()), source);
    }
    for (const auto& [output, source] : outputs) {
        std::ifstream file(source, std::ios::binary);
        if (!file) {
            throw InputError(fmt::format("cannot open {}", source.string()));
        }
        output.write(std::string(std::istreambuf_iterator<char>(file), {}));
    }
    model.write(format_survey_file(packed));
    return 0;
}

}  // namespace mws
