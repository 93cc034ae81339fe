#include "separation/commands/running/fitted_model.hpp"

#include "separation/commands/running/checkpoints.hpp"
#include "separation/commands/validation/saved_results.hpp"

namespace mws {

void add_fitted_options(OptionTable& table, FittedOptions& options) {
    add_workunit_options(table, options.files);
    table.add_text({"fit", 0, "REPORT", "take the values and the flags from a fit's JSON report"},
                   options.report);
    add_compute_options(table, options.compute);
}

std::optional<FitReport> take_report(Invocation& invocation, FittedOptions& options) {
    std::optional<FitReport> report;
    if (options.report) {
        report = read_fit_report(invocation.input(*options.report));
        if (ModelOptions& given = options.files.model;
            report->flags && !given.modfit && !given.newbg) {
            given.modfit = report->flags->modfit;
            given.newbg = report->flags->newbg;
        }
    }
    return report;
}

Estimate load_estimate(Invocation& invocation, FittedOptions options, WithoutReport without) {
    std::optional<FitReport> report = take_report(invocation, options);
    const std::unique_ptr<FitModel> model =
        load(invocation, options.files, options.compute)->fit_model({});
    const Pulse pulse = progress_pulse(invocation);
    if (!report && without == WithoutReport::as_it_stands) {
        return model->as_it_stands(pulse);
    }
    if (!report) {
        const auto poll = [&](const FitProgress&) {
            pulse();
            return true;
        };
        report = fit(*model, {Strategy::local}, {.progress = poll, .warn = invocation.warner()});
    }
    for (const std::string& warning : report->warnings) {
        invocation.warn(warning);
    }
    return blaming_report(options,
                          [&] { return model->estimate(*report, invocation.warner(), pulse); });
}

}  // namespace mws
