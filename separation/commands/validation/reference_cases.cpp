// Reads a cases.json: a list of workunits, each with its command line and its expected results.
#include <fmt/format.h>

#include <fstream>
#include <iterator>
#include <nlohmann/json.hpp>
#include <sstream>

#include "separation/commands/validation/reference_check.hpp"
#include "separation/input/star_file.hpp"
#include "separation/input/tables/row_reader.hpp"

namespace mws {
namespace {

std::vector<double> expected_components(const nlohmann::json& expected, const char* background,
                                        const char* streams) {
    std::vector<double> values;
    for (const char* const tag : {background, streams}) {
        for (const nlohmann::json& value : expected.value(tag, nlohmann::json::array())) {
            values.push_back(value.get<double>());
        }
    }
    return values;
}

ReferenceCase load_reference_case(Invocation& invocation, const std::filesystem::path& folder,
                                  const nlohmann::json& entry) {
    std::istringstream line(entry.at("args").get<std::string>());
    const std::vector<std::string> words(std::istream_iterator<std::string>(line), {});
    WorkunitOptions files;
    OptionTable table("validate", "", "");
    add_workunit_options(table, files);
    files.model.script_arguments = table.parse(words, [](const std::string&) {});
    files.parameter_file = (folder / files.parameter_file).string();

    const ParameterFile file = read_parameter_file(invocation.input(files.parameter_file),
                                                   files.model, invocation.warner());
    ReferenceCase reference{entry.at("name").get<std::string>(), file.model,
                            read_star_file(folder / files.star_file, invocation.warner()),
                            job_of(invocation, files, file)->vectors()};
    for (const nlohmann::json& expected : entry.at("expected")) {
        reference.expected.push_back(
            {expected.at("search_likelihood").at(0).get<double>(),
             expected_components(expected, "background_integral", "stream_integral"),
             expected_components(expected, "background_likelihood", "stream_only_likelihood")});
    }
    if (reference.expected.size() != reference.vectors.size()) {
        throw InputError(fmt::format("it has {} vectors but {} expected results",
                                     reference.vectors.size(), reference.expected.size()));
    }
    return reference;
}

}  // namespace

int check_case_file(Invocation& invocation, const ComputeOptions& options,
                    const std::filesystem::path& case_file, const std::string& only, bool small) {
    std::ifstream file(case_file);
    if (!file) {
        refuse_input(case_file.string(), 0, "cannot open the list of cases");
    }
    ReferenceCheck check(invocation, options);
    std::string place;
    try {
        for (const nlohmann::json& entry : nlohmann::json::parse(file)) {
            const auto name = entry.at("name").get<std::string>();
            place = fmt::format("case {}: ", excerpt(name));
            if (name.find(only) != std::string::npos && !(small && entry.value("large", false))) {
                check.run(load_reference_case(invocation, case_file.parent_path(), entry),
                          options.quadrature);
            }
            place.clear();
        }
    } catch (const nlohmann::json::exception& error) {
        refuse_input(case_file.string(), 0, place + error.what());
    } catch (const InputError& error) {
        refuse_input(case_file.string(), 0, place + error.what());
    }
    return check.finish();
}

}  // namespace mws
