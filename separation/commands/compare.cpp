// The subcommand `compare`: which of several fits of the same stars the evidence favours.
#include "separation/commands/reports/text_output.hpp"
#include "separation/commands/subcommands.hpp"
#include "separation/commands/validation/saved_results.hpp"

namespace mws {

int run_compare(Invocation& invocation, Arguments arguments) {
    bool json = false;
    OptionTable table("compare", "REPORT...",
                      "Ranks the JSON reports of any fits of the same stars by their evidence.\n\n"
                      "Example:\n  milkyway_separation compare broken.json tilted.json plain.json");
    table.add_flag({"json", 0, "", "print JSON in place of the table"}, json);
    std::vector<NamedReport> reports;
    for (const std::string& name : invocation.start(table, arguments)) {
        reports.push_back({name, read_fit_report(invocation.input(name))});
    }
    const std::vector<RankedFit> fits = compare_reports(std::move(reports));
    print_output(json ? format_ranking_json(fits) : format_ranking_table(fits));
    return 0;
}

}  // namespace mws
