// The subcommand `members`: each star's probability of belonging to each component, as CSV.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "separation/commands/reports/text_output.hpp"
#include "separation/commands/running/checkpoints.hpp"
#include "separation/commands/running/loaded_workunit.hpp"
#include "separation/commands/subcommands.hpp"
#include "separation/model/parameters.hpp"

namespace mws {
namespace {

struct Members {
    /// Of the columns before the other ones.
    std::vector<std::string> titles;
    /// The places of the stars in their tables.
    std::vector<std::uint32_t> rows;
    std::function<std::string(std::size_t row)> position;
    std::vector<double> probabilities;
    const OtherColumns* others;
};

Members members_of(const LoadedWorkunit& workunit, const Pulse& pulse) {
    const Vector& vector = only_vector(workunit.parameters.vectors);
    const Evaluator evaluator = workunit.evaluator.watched(pulse);
    const Result result = evaluator.evaluate(vector, {.component_likelihoods = false});
    Members members{{"l", "b", "r"},
                    std::vector<std::uint32_t>(workunit.stars.size()),
                    [&](std::size_t row) {
                        const auto [l, b, r] = workunit.stars[row];
                        return fmt::format("{},{},{}", l, b, r);
                    },
                    evaluator.memberships(vector, result),
                    &workunit.others};
    std::iota(members.rows.begin(), members.rows.end(), 0);
    for (std::size_t component = 0; component < result.integrals.size(); ++component) {
        members.titles.push_back(component_name(component));
    }
    return members;
}

Members members_of(const LoadedSurvey& loaded, const Pulse& pulse) {
    const survey::Evaluator& evaluator = loaded.evaluator;
    std::vector<std::uint32_t> owners(loaded.stars.size());
    for (std::size_t at = 0; const std::uint32_t field : evaluator.kept_fields()) {
        owners[evaluator.kept()[at++]] = field;
    }
    Members members{{"l", "b", "magnitude", "field"},
                    evaluator.kept(),
                    [&, owners](std::size_t row) {
                        const survey::ObservedStar& star = loaded.stars[row];
                        return fmt::format("{},{},{},{}", star.l, star.b, star.magnitude,
                                           evaluator.survey().fields[owners[row]].name);
                    },
                    evaluator.watched(pulse).memberships(only_vector(loaded.vectors)),
                    &loaded.others};
    for (const survey::Component& component : evaluator.survey().components) {
        members.titles.push_back(component.name);
    }
    return members;
}

void write_members(Members members, const Pulse& pulse, TextOutput& output) {
    for (std::string title : members.others->titles()) {
        while (std::ranges::count(members.titles, csv_cell(title)) > 0) {
            title += '_';
        }
        members.titles.push_back(csv_cell(title));
    }
    output.append(fmt::format("{}", fmt::join(members.titles, ",")));
    const std::size_t components = members.probabilities.size() / members.rows.size();
    for (std::size_t at = 0; const std::uint32_t row : members.rows) {
        pulse();
        output.append(fmt::format(
            "\n{},{:.10g}", members.position(row),
            fmt::join(std::span(members.probabilities).subspan(at++ * components, components),
                      ",")));
        for (std::size_t column = 0; column < members.others->titles().size(); ++column) {
            output.append(',' + csv_cell(members.others->cell(row, column)));
        }
    }
    output.append("\n");
    output.commit();
}

}  // namespace

int run_members(Invocation& invocation, Arguments arguments) {
    WorkunitOptions files{.keep_other_columns = true};
    ComputeOptions compute;
    std::optional<std::string> output_name;
    OptionTable table(
        "members", "[-- VALUE...]",
        "Writes each star's place, the probability of each component, and its table's other "
        "columns.\n\n"
        "Example:\n  milkyway_separation members -a best.txt -s stars.txt -f -o members.csv");
    add_workunit_options(table, files);
    table.section("Members:");
    table.add_text({"output", 'o', "FILE", "write there, not to stdout"}, output_name);
    add_compute_options(table, compute);
    files.model.script_arguments = invocation.start(table, arguments);
    const std::optional<OutputFile> file = output_if_named(invocation, output_name);

    const Loaded loaded = load(invocation, files, compute);
    const Pulse pulse = progress_pulse(invocation);
    Members members =
        std::visit([&](const auto& either) { return members_of(either, pulse); }, loaded);
    TextOutput output(file);
    write_members(std::move(members), pulse, output);
    return 0;
}

}  // namespace mws
