// What the commands need in order to fit a workunit or a survey, and to check such a fit.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>

#include "separation/commands/running/loaded_workunit.hpp"
#include "separation/fit/figures.hpp"

namespace mws {

class Fitting {
public:
    /// Throws InputError if the report is wrong. It calls the function now and then.
    using Rescorer = std::function<FitReport(const FitReport&, const std::function<void()>&)>;

    virtual ~Fitting() = default;

    [[nodiscard]] virtual FitSettings usual_settings() const = 0;
    [[nodiscard]] virtual bool may_checkpoint() const { return true; }
    /// For SavedWork::describe_inputs: all that decides the rounds.
    virtual void describe(const FitSettings& settings, ByteWriter& out) const = 0;

    virtual FitReport fit(FitSettings settings, const FitObserver& observer,
                          const std::optional<SearchState>& resume) = 0;
    [[nodiscard]] virtual Rescorer rescorer(std::size_t max_free) const = 0;
    // The evaluators of these two obey the pulse.
    [[nodiscard]] virtual Estimate estimate(const FitReport& report, const Warn& warn,
                                            const Pulse& pulse) const = 0;
    /// The start, with no covariance.
    [[nodiscard]] virtual Estimate as_it_stands(const Pulse& pulse) const = 0;
    /// The text of the fitted model, for a file in that folder.
    [[nodiscard]] virtual std::string parameter_file(const FitReport& report,
                                                     const std::filesystem::path& folder) const = 0;
};

/// It starts from the command line's vector, if there is one. `loaded` must outlive it.
std::unique_ptr<Fitting> fitting_of(Invocation& invocation, Loaded& loaded,
                                    const WorkunitOptions& files, const Freedoms& freedoms);

/// With the report's values.
std::string fitted_parameter_file(ParameterFile file, const FitReport& report);

}  // namespace mws
