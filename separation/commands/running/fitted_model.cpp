#include "separation/commands/running/fitted_model.hpp"

#include <fmt/format.h>

#include "separation/commands/running/checkpoints.hpp"
#include "separation/commands/running/fitting.hpp"
#include "separation/commands/validation/saved_results.hpp"

namespace mws {

void add_fitted_options(OptionTable& table, FittedOptions& options) {
    add_workunit_options(table, options.files);
    table.add_text({"fit", 0, "REPORT", "take the values and the flags from a fit's JSON report"},
                   options.report);
    add_compute_options(table, options.compute);
}

Estimate load_estimate(Invocation& invocation, FittedOptions options, WithoutReport without) {
    std::optional<FitReport> report;
    if (options.report) {
        report = read_fit_report(invocation.input(*options.report));
        if (ModelOptions& model = options.files.model;
            report->flags && !model.modfit && !model.newbg) {
            model.modfit = report->flags->modfit;
            model.newbg = report->flags->newbg;
        }
    }
    Loaded loaded = load(invocation, options.files, options.compute);
    const auto fitting = fitting_of(invocation, loaded, options.files, {});
    const Pulse pulse = progress_pulse(invocation);
    if (!report && without == WithoutReport::as_it_stands) {
        return fitting->as_it_stands(pulse);
    }
    if (!report) {
        const auto poll = [&](const FitProgress&) {
            pulse();
            return true;
        };
        report =
            fitting->fit({Strategy::local}, {.progress = poll, .warn = invocation.warner()}, {});
    }
    for (const std::string& warning : report->warnings) {
        invocation.warn(warning);
    }
    try {
        return fitting->estimate(*report, invocation.warner(), pulse);
    } catch (const InputError& error) {
        throw InputError(fmt::format(
            "{}: {}", options.report.value_or(options.files.parameter_file), error.what()));
    }
}

}  // namespace mws
