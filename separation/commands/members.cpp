// The subcommand `members`: each star's probability of belonging to each component, as CSV.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "separation/commands/reports/text_output.hpp"
#include "separation/commands/running/checkpoints.hpp"
#include "separation/commands/running/fitted_model.hpp"
#include "separation/commands/subcommands.hpp"

namespace mws {
namespace {

void write_members(const Job& job, const Likelihood& likelihood, const Vector& vector,
                   const std::optional<OutputFile>& file, const Pulse& pulse) {
    const std::vector<std::string> components = likelihood.component_names();
    const OtherColumns& others = job.other_columns();
    ListedStars stars = job.listed_stars();
    stars.titles.insert(stars.titles.end(), components.begin(), components.end());
    for (std::string title : others.titles()) {
        while (std::ranges::count(stars.titles, csv_cell(title)) > 0) {
            title += '_';
        }
        stars.titles.push_back(csv_cell(title));
    }
    TextOutput output(file);
    output.append(fmt::format("{}", fmt::join(stars.titles, ",")));
    std::size_t at = 0;
    likelihood.interruptible(pulse)->stream_memberships(vector, [&](std::span<const double> rows) {
        for (; !rows.empty(); rows = rows.subspan(components.size()), ++at) {
            pulse();
            output.append(fmt::format("\n{},{:.10g}", stars.position(at),
                                      fmt::join(rows.first(components.size()), ",")));
            for (std::size_t column = 0; column < others.titles().size(); ++column) {
                output.append(',' + csv_cell(others.cell(stars.rows[at], column)));
            }
        }
    });
    output.append("\n");
    output.commit();
}

}  // namespace

int run_members(Invocation& invocation, Arguments arguments) {
    FittedOptions options{.files = {.keep_other_columns = true}};
    std::optional<std::string> output_name;
    OptionTable table(
        "members", "[-- VALUE...]",
        "Writes each star's place, the probability of each component, and its table's other "
        "columns.\n\n"
        "Example:\n  milkyway_separation members -a model.lua -s stars.txt --fit fit.json -o "
        "members.csv");
    add_fitted_options(table, options);
    table.section("Members:");
    table.add_text({"output", 'o', "FILE", "write there, not to stdout"}, output_name);
    options.files.model.script_arguments = invocation.start(table, arguments);
    const std::optional<OutputFile> file = output_if_named(invocation, output_name);

    const std::optional<FitReport> report = take_report(invocation, options);
    const std::unique_ptr<Job> job = load(invocation, options.files, options.compute);
    const std::unique_ptr<Likelihood> fitted = blaming_report(options, [&] {
        return report ? job->fit_model({})->fitted_likelihood(*report, invocation.warner())
                      : nullptr;
    });
    write_members(*job, fitted ? *fitted : job->likelihood(),
                  report ? report->vector : job->only_vector(), file, progress_pulse(invocation));
    return 0;
}

}  // namespace mws
