// The subcommand `check`: the stars' counts in cells, against those that the model expects.
#include "separation/fit/check.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "separation/commands/reports/text_output.hpp"
#include "separation/commands/running/fitted_model.hpp"
#include "separation/commands/subcommands.hpp"

namespace mws {
namespace {

constexpr std::size_t listed_cells = 8;

std::vector<CheckCell> worst_of(const std::vector<CheckCell>& cells) {
    std::vector<CheckCell> worst(std::min(listed_cells, cells.size()));
    const auto size = [](const CheckCell& cell) { return -std::abs(cell.residual()); };
    std::ranges::partial_sort_copy(cells, worst, {}, size, size);
    return worst;
}

std::string check_table(const Check& found) {
    std::string text =
        fmt::format("{}\nThe worst cells:\n{:<14}{:>8}{:>8}{:>16}{:>8}{:>10}{:>10}\n",
                    format_goodness(found.goodness), "field", "l", "b", "magnitudes", "stars",
                    "expected", "sigmas");
    for (const CheckCell& cell : worst_of(found.cells)) {
        text += fmt::format("{:<14}{:>8.1f}{:>8.1f}{:>7.2f} to {:.2f}{:>8}{:>10.1f}{:>+10.1f}\n",
                            cell.field, cell.place.l, cell.place.b, cell.magnitudes.min,
                            cell.magnitudes.max, cell.stars, cell.expected, cell.residual());
    }
    return text;
}

std::string check_json(const Check& found) {
    nlohmann::ordered_json json{{"format", "milkyway_separation check"},
                                {"version", 1},
                                {"chi_square", found.goodness.chi_square},
                                {"cells", found.goodness.cells},
                                {"degrees_of_freedom", found.goodness.degrees_of_freedom},
                                {"p_value", found.goodness.p_value}};
    for (const CheckCell& cell : worst_of(found.cells)) {
        auto& entry =
            json["worst_cells"].emplace_back(nlohmann::ordered_json{{"field", cell.field}});
        for (std::size_t at = 0; const double value : cell.numbers()) {
            entry[CheckCell::titles[at++]] = value;
        }
    }
    return json.dump(1) + '\n';
}

std::string cells_csv(const Check& found) {
    std::string text = fmt::format("field,{}\n", fmt::join(CheckCell::titles, ","));
    for (const CheckCell& cell : found.cells) {
        text += fmt::format("{},{:.8g}\n", csv_cell(cell.field), fmt::join(cell.numbers(), ","));
    }
    return text;
}

}  // namespace

int run_check(Invocation& invocation, Arguments arguments) {
    FittedOptions options;
    CheckSettings settings;
    std::optional<std::size_t> fitted;
    std::optional<std::string> output_name;
    bool json = false;
    OptionTable table("check", "[-- VALUE...]",
                      "Compares the stars' counts in cells with those that the model expects.\n\n"
                      "Example:\n  milkyway_separation check -a model.lua -s stars.txt --fit "
                      "fit.json -o cells.csv");
    add_fitted_options(table, options);
    table.section("Check:");
    table.add_real({"cell-size", 0, "DEGREES", "default 2.5, or more where the stars are few"},
                   settings.cell_size, 0);
    table.add_real({"bin-width", 0, "MAGNITUDES", "default 0.5"}, settings.bin_width, 0);
    table.add_integer({"fitted", 0, "N", "values fitted to these stars (default: the free ones)"},
                      fitted, 0, 1'000'000);
    table.add_flag({"json", 0, "", "print JSON in place of the table"}, json);
    table.add_text({"output", 'o', "FILE", "also write all the cells there, as CSV"}, output_name);
    options.files.model.script_arguments = invocation.start(table, arguments);
    const std::optional<OutputFile> file = output_if_named(invocation, output_name);

    const Estimate estimate = load_estimate(invocation, options, WithoutReport::as_it_stands);
    settings.fitted = fitted.value_or(estimate.fitted);
    const Check found = check(estimate.evaluator, settings);
    if (file) {
        file->write(cells_csv(found));
    }
    print_output(json ? check_json(found) : check_table(found));
    return 0;
}

}  // namespace mws
