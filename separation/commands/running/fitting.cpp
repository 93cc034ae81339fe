#include "separation/commands/running/fitting.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "separation/fit/check.hpp"
#include "separation/fit/fit.hpp"
#include "separation/fit/rescoring.hpp"
#include "separation/fit/survey/fit.hpp"
#include "separation/model/parameters.hpp"

namespace mws {
namespace {

/// The time limit and the patience only end the rounds, so they may change.
void describe_settings(const FitSettings& settings, ByteWriter& out) {
    out.text(name_of(settings.strategy));
    out.integer(settings.seed);
    out.integer(settings.max_evaluations.value_or(0));
    if (settings.streams) {
        out.text(fmt::format("streams {}-{}", settings.streams->least, settings.streams->most));
    }
}

class WorkunitFitting final : public Fitting {
public:
    WorkunitFitting(Invocation& invocation, LoadedWorkunit& workunit, std::string name,
                    const Freedoms& freedoms)
        : invocation_(invocation),
          workunit_(workunit),
          name_(std::move(name)),
          file_(workunit.parameters.file),
          start_(only_vector(workunit.parameters.vectors)) {
        for (const auto& [value, free] : freedoms) {
            set_free(file_.search, file_.model, value, free);
        }
        file_.model = with_vector(file_.model, start_);
    }

    [[nodiscard]] FitSettings usual_settings() const override { return {}; }
    [[nodiscard]] bool may_checkpoint() const override { return workunit_.may_checkpoint; }

    void describe(const FitSettings& settings, ByteWriter& out) const override {
        describe_workunit(workunit_, out);
        describe_settings(settings, out);
        constexpr double unset = std::numeric_limits<double>::infinity();
        for (const SearchRange& range : file_.search) {
            out.integer(range.free ? 1 : 0);
            out.real(range.min.value_or(unset));
            out.real(range.max.value_or(unset));
        }
        if (!settings.try_start) {
            out.text("no start");
        }
    }

    FitReport fit(FitSettings settings, const FitObserver& observer,
                  const std::optional<SearchState>& resume) override {
        if (!file_.search.empty() && std::ranges::none_of(file_.search, &SearchRange::free)) {
            throw InputError(
                fmt::format("every parameter of {} is fixed; --free all fits them", name_));
        }
        settings.start = start_;
        return with_cpu_fallback(invocation_, workunit_, [&] {
            return mws::fit(workunit_.evaluator, workunit_.stars, file_.search, settings, observer,
                            resume);
        });
    }

    [[nodiscard]] Rescorer rescorer(std::size_t /*max_free*/) const override {
        return std::bind_front(
            &ReportRescorer::rescore,
            ReportRescorer(workunit_.evaluator, workunit_.stars, file_.search, start_));
    }

    [[nodiscard]] Estimate estimate(const FitReport& report, const Warn& warn,
                                    const Pulse& pulse) const override {
        return estimate_of(workunit_.evaluator.watched(pulse), workunit_.stars, report, warn);
    }

    [[nodiscard]] Estimate as_it_stands(const Pulse& pulse) const override {
        const std::size_t free =
            std::ranges::count_if(parameter_table(file_.model, file_.search), &Parameter::free);
        return {
            as_survey(workunit_.evaluator.watched(pulse), workunit_.stars, start_), {}, free + 1};
    }

    [[nodiscard]] std::string parameter_file(
        const FitReport& report, const std::filesystem::path& /*folder*/) const override {
        return fitted_parameter_file(file_, report);
    }

private:
    Invocation& invocation_;
    LoadedWorkunit& workunit_;
    std::string name_;
    ParameterFile file_;
    Vector start_;
};

class SurveyFitting final : public Fitting {
public:
    SurveyFitting(const LoadedSurvey& loaded, const Freedoms& freedoms)
        : loaded_(loaded), evaluator_(loaded.evaluator) {
        if (loaded.quadrature == Quadrature::full) {
            throw InputError(
                "a survey is fitted on the lattice, and then checked on the stars; leave out "
                "--quadrature full");
        }
        survey::Survey start = with_vector(evaluator_.survey(), only_vector(loaded.vectors));
        for (const auto& [value, free] : freedoms) {
            set_free(start, value, free);
        }
        evaluator_ = evaluator_.with_model(std::move(start));
    }

    [[nodiscard]] FitSettings usual_settings() const override { return survey::usual_settings(); }

    void describe(const FitSettings& settings, ByteWriter& out) const override {
        describe_survey(loaded_, out);
        out.text(digest_of(evaluator_));
        describe_settings(settings, out);
        out.integer(settings.max_free);
    }

    FitReport fit(FitSettings settings, const FitObserver& observer,
                  const std::optional<SearchState>& resume) override {
        return survey::fit(evaluator_, settings, observer, resume);
    }

    [[nodiscard]] Rescorer rescorer(std::size_t max_free) const override {
        return [this, max_free](const FitReport& claimed, const std::function<void()>& poll) {
            return rescore(evaluator_, claimed, max_free, poll);
        };
    }

    [[nodiscard]] Estimate estimate(const FitReport& report, const Warn& warn,
                                    const Pulse& pulse) const override {
        return estimate_of(evaluator_.watched(pulse), report, warn);
    }

    [[nodiscard]] Estimate as_it_stands(const Pulse& pulse) const override {
        const std::size_t free =
            std::ranges::count_if(parameter_table(evaluator_.survey()), &Parameter::free);
        return {evaluator_.watched(pulse), {}, free};
    }

    [[nodiscard]] std::string parameter_file(const FitReport& report,
                                             const std::filesystem::path& folder) const override {
        return format_survey_file(fitted_survey(evaluator_.survey(), report), folder);
    }

private:
    const LoadedSurvey& loaded_;
    survey::Evaluator evaluator_;
};

}  // namespace

std::unique_ptr<Fitting> fitting_of(Invocation& invocation, Loaded& loaded,
                                    const WorkunitOptions& files, const Freedoms& freedoms) {
    if (const auto* survey = std::get_if<LoadedSurvey>(&loaded)) {
        return std::make_unique<SurveyFitting>(*survey, freedoms);
    }
    return std::make_unique<WorkunitFitting>(invocation, std::get<LoadedWorkunit>(loaded),
                                             files.parameter_file, freedoms);
}

std::string fitted_parameter_file(ParameterFile file, const FitReport& report) {
    file.model = with_streams(file.model, streams_in(report));
    file.search.resize(report.vector.size());
    const ParameterTable before = parameter_table(file.model, file.search);
    file.model = with_vector(file.model, report.vector);
    // Default bounds are widened to hold the values, so those that the new ones would change are
    // kept.
    const ParameterTable after = parameter_table(file.model, file.search);
    for (std::size_t row = 0; row < before.size(); ++row) {
        if (before[row].bound != after[row].bound) {
            file.search[row].min = before[row].bound.min;
            file.search[row].max = before[row].bound.max;
        }
    }
    return format_parameter_file(file, report.flags.has_value());
}

}  // namespace mws
