// From the options that name a model, and perhaps a fit of it, to that fit in a survey's terms.
#pragma once

#include <optional>
#include <string>

#include "separation/commands/jobs/job.hpp"
#include "separation/fit/figures.hpp"

namespace mws {

struct FittedOptions {
    WorkunitOptions files;
    ComputeOptions compute;
    std::optional<std::string> report;
};

/// The workunit's options, the computing ones and --fit.
void add_fitted_options(OptionTable& table, FittedOptions& options);

/// Reads the report, if one is named. Its flags go into the options, unless those have some.
std::optional<FitReport> take_report(Invocation& invocation, FittedOptions& options);

/// Puts the report's name before the message of an InputError.
template <class Work>
auto blaming_report(const FittedOptions& options, const Work& work) {
    try {
        return work();
    } catch (const InputError& error) {
        throw InputError(options.report.value_or(options.files.parameter_file) + ": " +
                         error.what());
    }
}

/// What to take where no report is named.
enum class WithoutReport {
    /// The estimate then has no covariance, and counts the free values as fitted.
    as_it_stands,
    polished,
};

/// Its evaluator obeys the client.
Estimate load_estimate(Invocation& invocation, FittedOptions options, WithoutReport without);

}  // namespace mws
