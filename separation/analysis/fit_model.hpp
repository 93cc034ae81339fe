// A likelihood with the start, bounds and freedoms of a fit. Fits, their reports, the commands and
// Python use this one interface for a survey and for a workunit.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "separation/fit/figures.hpp"
#include "separation/input/parameter_file.hpp"
#include "separation/search/search_model.hpp"

namespace mws {

/// Making one costs next to nothing. Its functions throw InputError if the input allows no fit.
class FitModel : public SearchModel {
public:
    [[nodiscard]] virtual const Likelihood& likelihood() const = 0;
    /// The rows of the start, with the freedoms that the user gave them.
    [[nodiscard]] virtual ParameterTable parameters() const = 0;
    /// They hold the default strategy and patience.
    [[nodiscard]] virtual FitSettings usual_settings() const = 0;
    /// As FitReport::workunit.
    [[nodiscard]] virtual std::string digest() const = 0;
    /// Warns of what a fit should know about the start, the bounds and the stars.
    virtual void warn_of_input(const Warn& warn) const = 0;
    /// Throws InputError if the stars disagree with the sky that the model claims for them.
    virtual void require_fit_input(const Pulse& /*pulse*/) const {}
    /// The model for `settings.streams`, which names one number. `fewer` is the fit with one stream
    /// less, or null; the model or else `state` starts from its values.
    [[nodiscard]] virtual std::unique_ptr<FitModel> with_streams(const FitSettings& settings,
                                                                 const FitReport* fewer,
                                                                 SearchState& state) const = 0;

    /// The model at that vector as a survey, which checks and pictures take. It obeys the pulse.
    [[nodiscard]] virtual survey::Evaluator as_survey(const Vector& vector, const Outline& outline,
                                                      const Pulse& pulse) const = 0;
    /// How many values that survey fits to the stars beyond the vector's own.
    [[nodiscard]] virtual std::size_t implicit_values() const { return 0; }
    /// A fit as a survey with its covariance. It warns if the report's likelihood is not that of
    /// these stars.
    [[nodiscard]] virtual Estimate estimate(const FitReport& report, const Warn& warn,
                                            const Pulse& pulse) const = 0;
    /// The likelihood whose vector the report has, which warns as that does.
    [[nodiscard]] virtual std::unique_ptr<Likelihood> fitted_likelihood(const FitReport& report,
                                                                        const Warn& warn) const = 0;
    /// The start as an estimate, with no covariance.
    [[nodiscard]] Estimate as_it_stands(const Pulse& pulse) const;

    /// Given a report's vector, outline, status and ending, it adds the likelihoods, star_counts,
    /// the evidence and what only this kind of model reports.
    virtual void score(FitReport& report, const Pulse& pulse) const = 0;
    /// Judges the fit in ways that may be left out for lack of time. The report has its goodness,
    /// and `fitted` is from as_survey.
    virtual void audit(FitReport& report, const survey::Evaluator& fitted,
                       const Pulse& pulse) const = 0;
    /// Throws InputError unless a fit of this model could have ended at the report's vector.
    virtual void check_claim(const FitReport& claimed, std::size_t max_free) const = 0;
    /// The text of the fitted model, for a file in that folder.
    [[nodiscard]] virtual std::string format_fitted(const FitReport& report,
                                                    const std::filesystem::path& folder) const = 0;
};

/// It starts from the evaluator's survey.
std::unique_ptr<FitModel> fit_model_of(const survey::Evaluator& evaluator);
/// It starts from the file's values, and the file has the evaluator's structure. `stars` are the
/// evaluator's, and are copied.
std::unique_ptr<FitModel> fit_model_of(const Evaluator& evaluator, std::span<const Star> stars,
                                       ParameterFile start);
/// A workunit's file with the report's values.
std::string format_fitted_workunit(ParameterFile file, const FitReport& report);

/// As the public `fit`, but `settings.start` is not read.
FitReport fit(const FitModel& model, const FitSettings& settings, const FitObserver& observer = {},
              const std::optional<SearchState>& resume = {});

/// As ReportRescorer::rescore. A grown survey may have `max_free` free values.
FitReport rescore(const FitModel& model, const FitReport& claimed, std::size_t max_free,
                  const std::function<void()>& poll = {});

}  // namespace mws
