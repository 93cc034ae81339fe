// The subcommand `results`: a fit's figures as papers give them.
#include <fmt/format.h>

#include <cmath>

#include "separation/commands/reports/text_output.hpp"
#include "separation/commands/running/fitted_model.hpp"
#include "separation/commands/subcommands.hpp"

namespace mws {
namespace {

std::string figures_csv(const std::vector<FigureRow>& rows) {
    const auto cell = [](double value) {
        return std::isnan(value) ? "," : fmt::format(",{:.7g}", value);
    };
    std::string text = "component,kind,along";
    for (const FigureColumn& column : figure_columns) {
        text += fmt::format(",{0},{0}_error", column.name);
    }
    for (const auto& [component, kind, along, values, errors] : rows) {
        text += '\n' + csv_cell(component) + ',' + csv_cell(kind) + cell(along);
        for (std::size_t at = 0; at < values.size(); ++at) {
            text += cell(values[at]) + cell(errors[at]);
        }
    }
    return text + '\n';
}

}  // namespace

int run_results(Invocation& invocation, Arguments arguments) {
    FittedOptions options;
    std::size_t places = 0;
    Interval radii = usual_radii;
    std::optional<std::string> output_name;
    OptionTable table(
        "results", "[-- VALUE...]",
        "Writes each component's place, shape, width and stars as CSV, with errors.\n"
        "Without --fit, it first polishes the model, as `fit --local` does.\n\n"
        "Example:\n  milkyway_separation results -a model.lua -s stars.txt --fit fit.json -o "
        "results.csv");
    add_fitted_options(table, options);
    table.section("Results:");
    table.add_integer({"places", 0, "N", "along each stream (default: its middle, or its knots)"},
                      places, 2, static_cast<std::int64_t>(limits::places));
    table.add({"radii", 0, "MIN,MAX", "count a halo's stars between these, in kpc (default 10,50)"},
              [&](const std::string& list) {
                  radii = parse_interval(list, limits::radii.min, limits::radii.max);
              });
    table.add_text({"output", 'o', "FILE", "write there, not to stdout"}, output_name);
    options.files.model.script_arguments = invocation.start(table, arguments);
    const std::optional<OutputFile> file = output_if_named(invocation, output_name);

    const std::string text = figures_csv(
        figures_of(load_estimate(invocation, options, WithoutReport::polished), places, radii));
    TextOutput output(file);
    output.append(text);
    output.commit();
    return 0;
}

}  // namespace mws
