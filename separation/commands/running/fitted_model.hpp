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

/// What to take where no report is named.
enum class WithoutReport {
    /// The estimate then has no covariance, and counts the free values as fitted.
    as_it_stands,
    polished,
};

/// Its evaluator obeys the client. A report's flags stand unless the options have some.
Estimate load_estimate(Invocation& invocation, FittedOptions options, WithoutReport without);

}  // namespace mws
