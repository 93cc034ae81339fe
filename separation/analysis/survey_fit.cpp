// A survey as a FitModel.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "common/lazy.hpp"
#include "separation/analysis/agreement.hpp"
#include "separation/analysis/reporting.hpp"
#include "separation/fit/survey/fit.hpp"
#include "separation/input/survey/survey_file.hpp"
#include "separation/likelihood/catalogue.hpp"
#include "separation/model/parameters/scales.hpp"
#include "separation/model/parameters/values.hpp"
#include "separation/search/growth.hpp"
#include "separation/search/outline.hpp"
#include "separation/search/standing.hpp"
#include "separation/search/survey_objective.hpp"

namespace mws::survey {
namespace {

/// A model is at an optimum if a whole polish gains less than this in ln L, or than the second
/// for each value, which is what 6% of an error comes to.
constexpr double optimum_gain = 0.03;
constexpr double gain_of_a_value = 0.002;
/// Other clumps or smoothness must promise this much in ln(evidence), and the second for each
/// value.
constexpr double adapted_gain = 0.5;
constexpr double adapted_gain_of_a_value = 0.02;
/// For the fit of a model that lacks one stream.
constexpr std::uint64_t significance_evaluations = 8;

/// With all densities scaled to the number of stars, if they are free and far from it.
Survey scaled_to_the_stars(const Evaluator& evaluator, const Survey& model) {
    const Vector expected = evaluator.with_model(without_clumps(model))
                                .evaluate(vector_of(model), Quadrature::fast)
                                .expected_stars;
    const double shift = std::log(evaluator.catalogue().total_weight() /
                                  std::accumulate(expected.begin(), expected.end(), 0.0));
    Survey scaled = model;
    bool possible = std::abs(shift) > 0.1;
    for_each_value(scaled, [&](auto&, const Quantity& quantity, auto, Value& value) {
        if (quantity.name == "ln_density") {
            value.value += shift;
            possible &= !value.fixed && value.value >= value.min && value.value <= value.max;
        }
    });
    return possible ? scaled : model;
}

/// With its bounds written out, and with the values held that the stars cannot tell from others.
Survey start_of_fit(const Survey& survey, const Warn& warn) {
    Survey start = with_pinned_bounds(survey);
    for (const std::string& name : hold_shared_scales(start)) {
        warn(fmt::format("{} is held, since the densities and the {} share one scale", name,
                         name.ends_with(".calibration") ? "calibrations" : "ratios"));
    }
    return start;
}

/// A tube has no ends, so rounding decides where along it a climb leaves its place. This slides
/// that to the point nearest the start's, if the three values are free to go there.
void anchor_tube(Component& tube, const Component& start) {
    const auto place_of = [](const Component& own) {
        return own.values[3].value * galactic_direction(own.values[1].value, own.values[2].value);
    };
    const Vec3 axis = galactic_direction(tube.values[5].value, 90 - tube.values[4].value);
    const Vec3 nearest = place_of(tube) + dot(place_of(start) - place_of(tube), axis) * axis;
    const auto [l, b] = galactic_angles(normalised(nearest));
    const double first_l = start.values[1].value;
    std::vector<Value> slid = tube.values;
    for (std::size_t at = 1;
         const double value : {first_l + std::remainder(l - first_l, 360), b, length(nearest)}) {
        if (slid[at].fixed || slid[at].prior ||
            !bounds_of(tube.kind->quantities[at], slid[at]).holds(value)) {
            return;
        }
        slid[at++].value = value;
    }
    tube.values = std::move(slid);
}

class SurveyFit final : public FitModel {
public:
    explicit SurveyFit(Evaluator evaluator)
        : evaluator_(std::move(evaluator)),
          pinned_(start_of_fit(evaluator_.survey(), [](const std::string&) {})),
          evidence_(evaluator_.with_model(pinned_)) {}

    [[nodiscard]] const Likelihood& likelihood() const override { return evaluator_; }
    [[nodiscard]] ParameterTable parameters() const override { return evaluator_.parameters(); }
    [[nodiscard]] FitSettings usual_settings() const override { return survey::usual_settings(); }
    [[nodiscard]] std::string digest() const override { return digest_of(evaluator_); }
    [[nodiscard]] ClimbGoal final_climb(const Vector& vector,
                                        const Outline& outline) const override {
        ClimbGoal goal = climb_goal(
            std::max(optimum_gain, gain_of_a_value * static_cast<double>(vector.size())));
        // With choices, a rough climb is in doubles already.
        goal.polish.accuracy =
            evidence_.has_choices(model_at(vector, outline)) ? Accuracy::rough : Accuracy::exact;
        return goal;
    }
    [[nodiscard]] Curvature curvature(const Outline& outline) const override {
        return outline && has_clumps(outline->clumps) ? Curvature::fisher : Curvature::forward;
    }

    void warn_of_input(const Warn& warn) const override {
        evaluator_.warn_of_misfit(warn);
        start_of_fit(evaluator_.survey(), warn);
    }

    void require_fit_input(const Pulse& pulse) const override {
        require_agreement_before_fit(evaluator_.watched(pulse));
    }

    [[nodiscard]] Vector begin(SearchState& state) const override {
        if (evaluator_.settings().quadrature == Quadrature::full) {
            throw InputError(
                "a survey is fitted on the lattice, and then checked on the stars; leave out "
                "--quadrature full");
        }
        if (!state.survey || state.population.empty()) {
            state.survey = outline_of(evidence_.first_guess(pinned_), pinned_.components.size());
            state.population.clear();
        }
        return vector_of(start());
    }

    [[nodiscard]] Problem problem_at(const Vector& vector, const Outline& outline,
                                     Accuracy accuracy, const Pulse& pulse) const override {
        return problem_of(for_last_climb(model_at(vector, outline)), accuracy, pulse);
    }

    [[nodiscard]] Outline adapted(const Vector& vector, const Outline& outline,
                                  const Pulse& pulse) const override {
        const std::optional<Survey> model = evidence_.adapted(
            as_survey(vector, outline, pulse).in_doubles(),
            std::max(adapted_gain, adapted_gain_of_a_value * static_cast<double>(vector.size())));
        return model ? Outline(outline_of(*model, pinned_.components.size())) : std::nullopt;
    }

    [[nodiscard]] Vector anchored(Vector vector, const Outline& outline) const override {
        Survey model = model_at(vector, outline);
        for (std::size_t at = 0; const Component& start : pinned_.components) {
            if (Component& own = model.components[at++]; own.kind->name == "tube") {
                anchor_tube(own, start);
            }
        }
        return vector_of(model);
    }

    [[nodiscard]] StrategyRound strategy(const FitSettings& settings) const override {
        return growth_strategy(evaluator_.with_model(start()), settings);
    }

    [[nodiscard]] std::unique_ptr<FitModel> with_streams(const FitSettings& settings,
                                                         const FitReport* fewer,
                                                         SearchState& state) const override {
        const std::size_t given = stream_count(pinned_);
        const std::size_t wanted = settings.streams.value().most;
        if (settings.strategy == Strategy::local && wanted > given) {
            throw InputError(
                fmt::format("a local fit cannot add to the survey's {} streams", given));
        }
        if (fewer != nullptr && wanted > given) {
            state = {.population = {{fewer->vector, fewer->search_likelihood}},
                     .survey = fewer->survey};
        }
        return fit_model_of(evaluator_.with_model(with_first_streams(evaluator_.survey(), wanted)));
    }

    [[nodiscard]] Evaluator as_survey(const Vector& vector, const Outline& outline,
                                      const Pulse& pulse) const override {
        return at(vector, outline).watched(pulse);
    }

    [[nodiscard]] Estimate estimate(const FitReport& report, const Warn& warn,
                                    const Pulse& pulse) const override {
        return estimate_of(evaluator_.watched(pulse), report, warn);
    }

    [[nodiscard]] std::unique_ptr<Likelihood> fitted_likelihood(const FitReport& report,
                                                                const Warn& warn) const override {
        return std::make_unique<Evaluator>(estimate_of(evaluator_, report, warn).evaluator);
    }

    void score(FitReport& report, const Pulse& pulse) const override {
        const Evaluator fitted = as_survey(report.vector, report.survey, pulse);
        require_agreement(fitted);
        const Result result = fitted.evaluate(report.vector, fitted.settings().quadrature);
        report.search_likelihood = result.search_likelihood;
        for (const double share : result.shares) {
            report.star_counts.push_back(share * static_cast<double>(report.star_count));
        }
        const double dispersion = fitted.catalogue().overdispersion();
        for (std::size_t row = 0; row < report.errors.size(); ++row) {
            report.errors[row] *= std::sqrt(dispersion);
            report.limits[row] =
                std::lerp(report.vector[row], report.limits[row], std::sqrt(dispersion));
            std::ranges::for_each(report.covariance[row], [&](double& one) { one *= dispersion; });
        }
        report.survey = outline_of(fitted.survey(), pinned_.components.size());
        report.catalogue = catalogue_digest(evaluator_);
        report.log_likelihood = report.search_likelihood * fitted.log_scale();
        report.log_evidence = evidence_.of(fitted.survey(), report.log_likelihood,
                                           fitted.information(report.vector, true));
        report.lattice_error = std::numeric_limits<double>::quiet_NaN();
    }

    void audit(FitReport& report, const Evaluator& fitted, const Pulse& pulse) const override {
        add_significance(report, pulse);
        const Result direct = fitted.evaluate(report.vector, Quadrature::full);
        if (direct.failed()) {
            report.warnings.push_back("ln L was not checked by the direct sum: " + direct.warning);
            return;
        }
        report.lattice_error =
            (report.search_likelihood - direct.search_likelihood) * evaluator_.log_scale();
        if (std::abs(report.lattice_error) > tolerable_lattice_error(report.star_count)) {
            report.warnings.push_back(
                fmt::format("the lattice's ln L is {:.3g} from that of the stars themselves, so "
                            "the fit is in doubt",
                            report.lattice_error));
        }
    }

    void check_claim(const FitReport& claimed, std::size_t max_free) const override {
        if (!claimed.survey || claimed.workunit != digest()) {
            throw InputError("it is a fit of other stars, another model or other bounds");
        }
        const Evaluator fitted = at(claimed.vector, claimed.survey);
        const ParameterTable table = fitted.parameters();
        if (claimed.names != column(table, &Parameter::name) ||
            free_count(fitted.survey()) > std::max(max_free, free_count(pinned_))) {
            throw InputError(fmt::format(
                "its values are not those of its components, or more than {} are free", max_free));
        }
        for (const auto& [tracer, clumps] : fitted.survey().clumps) {
            if (clumps.fixed &&
                !(pinned_.clumps.contains(tracer) && pinned_.clumps.at(tracer).fixed)) {
                throw InputError(fmt::format("it holds the clumps of {}, which are free", tracer));
            }
        }
        for (const Parameter& row : parameter_table(pinned_)) {
            if (const double value = table[row_named(table, row.name)].value;
                !row.free && value != row.value) {
                throw InputError(
                    fmt::format("{} is given as {}, but is {}", row.name, value, row.value));
            }
        }
    }

    [[nodiscard]] std::string format_fitted(const FitReport& report,
                                            const std::filesystem::path& folder) const override {
        return format_survey_file(fitted_survey(evaluator_.survey(), report), folder);
    }

private:
    /// The choice of clumps and smoothness is among discrete values. The rounding of floats could
    /// tip it, and back ends would then end far apart.
    [[nodiscard]] Evaluator for_last_climb(const Survey& model) const {
        return (evidence_.has_choices(model) ? evaluator_.in_doubles() : evaluator_)
            .for_search(model);
    }

    void add_significance(FitReport& report, const Pulse& pulse) const {
        const Survey model = model_at(report.vector, report.survey);
        Vector significance(model.components.size(), std::numeric_limits<double>::quiet_NaN());
        std::vector<std::size_t> streams;
        for (std::size_t at = 0; significance.size() > 1 && at < significance.size(); ++at) {
            if (model.components[at].kind->centreline) {
                streams.push_back(at);
            }
        }
        if (!streams.empty()) {
            for (std::size_t at = 0;
                 const Outcome& outcome : Standing(evaluator_.in_doubles(), evidence_, model, pulse)
                                              .without(streams, significance_evaluations, pulse)) {
                significance[streams[at++]] = -outcome.evidence;
            }
        }
        report.significance = std::move(significance);
    }

    [[nodiscard]] const Survey& start() const {
        return start_.get([&] { return scaled_to_the_stars(evaluator_, pinned_); });
    }

    [[nodiscard]] Survey model_at(const Vector& vector, const Outline& outline) const {
        return outline ? model_from(pinned_, *outline, vector) : with_vector(pinned_, vector);
    }

    [[nodiscard]] Evaluator at(const Vector& vector, const Outline& outline) const {
        return evaluator_.with_model(model_at(vector, outline));
    }

    Evaluator evaluator_;
    Survey pinned_;
    Evidence evidence_;
    Lazy<Survey> start_;
};

}  // namespace

Survey fitted_survey(const Survey& start, const FitReport& report) {
    if (!report.survey) {
        throw InputError("it is a fit of a workunit, not of a survey");
    }
    Survey pinned = with_pinned_bounds(
        report.comparison.empty() ? start : with_first_streams(start, streams_in(report)));
    // The fit may have freed what the file does not have.
    for (const std::string& name : report.names) {
        if ((name.ends_with(".calibration") || name.ends_with(".faint_limit")) &&
            std::ranges::count(parameter_table(pinned), name, &Parameter::name) == 0) {
            set_free(pinned, name, true);
        }
    }
    return model_from(with_pinned_bounds(pinned), *report.survey, report.vector);
}

FitReport fit(const Evaluator& evaluator, const FitSettings& settings, const FitObserver& observer,
              const std::optional<SearchState>& resume) {
    const Survey& own = evaluator.survey();
    return mws::fit(
        SurveyFit(evaluator.with_model(with_vector(own, settings.start.value_or(vector_of(own))))),
        settings, observer, resume);
}

FitReport rescore(const Evaluator& evaluator, const FitReport& claimed, std::size_t max_free,
                  const std::function<void()>& poll) {
    return mws::rescore(SurveyFit(evaluator), claimed, max_free, poll);
}

}  // namespace mws::survey

std::unique_ptr<mws::FitModel> mws::fit_model_of(const survey::Evaluator& evaluator) {
    return std::make_unique<survey::SurveyFit>(evaluator);
}
