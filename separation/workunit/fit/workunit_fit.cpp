// A workunit as a FitModel.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "common/lazy.hpp"
#include "separation/analysis/digest.hpp"
#include "separation/analysis/doubts.hpp"
#include "separation/analysis/fit_model.hpp"
#include "separation/analysis/sandwich.hpp"
#include "separation/fit/bounds.hpp"
#include "separation/fit/check.hpp"
#include "separation/fit/fit.hpp"
#include "separation/fit/rescoring.hpp"
#include "separation/search/rounds.hpp"
#include "separation/search/symmetry.hpp"
#include "separation/workunit/fit/workunit_objective.hpp"
#include "separation/workunit/likelihood/suitability.hpp"
#include "separation/workunit/model/schema.hpp"

namespace mws {
namespace {

/// Relative. Hosts' libraries may differ in a default bound's last digit.
constexpr double value_leeway = 1e-9;

std::string workunit_digest(const Model& model, const ParameterTable& table,
                            std::span<const Star> stars) {
    Digest add;
    const Background& background = model.background;
    const bool classic = model.generation == Generation::classic;
    add(classic, model.modfit, model.newbg, model.wedge, model.convolve);
    add(classic ? background.weight : 0, background.inner, background.outer, background.a,
        background.b, background.c);
    for (const Area& area : model.areas) {
        for (const AreaSide& side : area_sides) {
            const Range& range = area.*side.member;
            add(range.min, range.max, range.steps);
        }
    }
    for (const Parameter& row : table) {
        add(row.bound.min, row.bound.max);
    }
    for (const Star& star : stars) {
        add(star.l, star.b, star.r);
    }
    return add.text();
}

std::string catalogue_digest(const Model& model, std::span<const Star> stars) {
    Digest add;
    // The flags change a likelihood's constant.
    add(model.generation == Generation::classic, model.modfit);
    for (const Star& star : stars) {
        add(star.l, star.b, star.r);
    }
    return add.text();
}

SearchResources resources_of(const Evaluator& evaluator) {
    SearchResources resources{evaluator.settings().cpu->pool(), evaluator.batch_size()};
    if (evaluator.has_lattice()) {
        // A polish then costs less than scoring many draws would.
        resources.draws = 4;
        resources.width = 32;
    }
    // On a device, values are nearly free.
    resources.draws = evaluator.settings().device ? 128 : resources.draws;
    return resources;
}

void check_vector(const FitReport& claimed, const ParameterTable& table) {
    const Vector ordered = canonical(claimed.vector, table);
    for (std::size_t index = 0; index < table.size(); ++index) {
        const double value = claimed.vector[index];
        const double leeway = value_leeway * std::abs(value);
        if (!(value >= table[index].bound.min - leeway &&
              value <= table[index].bound.max + leeway)) {
            throw InputError(fmt::format("{} is {}, outside its bounds of {} and {}",
                                         claimed.names[index], value, table[index].bound.min,
                                         table[index].bound.max));
        }
        if (std::abs(ordered[index] - value) > leeway) {
            throw InputError("its streams are not in the order that a fit gives them");
        }
    }
}

ParameterFile start_of(const Evaluator& evaluator, const SearchSpace& space,
                       const std::optional<Vector>& start) {
    return {start ? with_vector(evaluator.model(), *start) : evaluator.model(), space};
}

class WorkunitFit final : public FitModel {
public:
    WorkunitFit(Evaluator evaluator, std::span<const Star> stars, ParameterFile start)
        : evaluator_(std::move(evaluator)),
          stars_(stars.begin(), stars.end()),
          file_(std::move(start)) {}

    [[nodiscard]] const Likelihood& likelihood() const override { return evaluator_; }
    [[nodiscard]] ParameterTable parameters() const override {
        return parameter_table(file_.model, file_.search);
    }
    [[nodiscard]] FitSettings usual_settings() const override { return {}; }
    [[nodiscard]] std::string digest() const override {
        return workunit_digest(evaluator_.model(), prepared().problem.table(), stars_);
    }
    [[nodiscard]] ClimbGoal final_climb(const Vector& /*vector*/,
                                        const Outline& /*outline*/) const override {
        return {.polish = {.max_evaluations = 2000, .least_gain = 1e-6},
                .settled_gain = 1e-3,
                .max_polishes = 5};
    }
    [[nodiscard]] Curvature curvature(const Outline& /*outline*/) const override {
        return Curvature::central;
    }
    /// A workunit takes the number of its stars as given.
    [[nodiscard]] std::size_t implicit_values() const override { return 1; }

    void warn_of_input(const Warn& warn) const override {
        std::ranges::for_each(prepared().warnings, warn);
    }

    [[nodiscard]] Vector begin(SearchState& state) const override {
        const ParameterTable& table = prepared().problem.table();
        for (Candidate& candidate : state.population) {
            if (candidate.vector.size() != table.size()) {
                throw InputError("the saved search is of another model");
            }
            // An earlier release may have had other default bounds.
            candidate.vector = within_bounds(candidate.vector, table, [](const std::string&) {});
        }
        return column(table, &Parameter::value);
    }

    [[nodiscard]] Problem problem_at(const Vector& /*vector*/, const Outline& /*outline*/,
                                     Accuracy /*accuracy*/, const Pulse& /*pulse*/) const override {
        return prepared().problem;
    }

    [[nodiscard]] StrategyRound strategy(const FitSettings& settings) const override {
        return population_strategy(prepared().problem, settings);
    }

    [[nodiscard]] std::unique_ptr<FitModel> with_streams(const FitSettings& settings,
                                                         const FitReport* fewer,
                                                         SearchState& /*state*/) const override {
        const Model model = mws::with_streams(file_.model, settings.streams.value().most);
        Vector start = vector_of(model);
        // The user's own streams are a start that deserves its try.
        if (fewer != nullptr && model.streams.size() > file_.model.streams.size()) {
            std::ranges::copy(fewer->vector, start.begin());
        }
        SearchSpace space = file_.search;
        space.resize(start.size());
        return fit_model_of(Evaluator(model, stars_, evaluator_.settings()), stars_,
                            {with_vector(model, start), space});
    }

    [[nodiscard]] survey::Evaluator as_survey(const Vector& vector, const Outline& /*outline*/,
                                              const Pulse& pulse) const override {
        return mws::as_survey(evaluator_.watched(pulse), stars_, vector);
    }

    [[nodiscard]] Estimate estimate(const FitReport& report, const Warn& warn,
                                    const Pulse& pulse) const override {
        return estimate_of(evaluator_.watched(pulse), stars_, report, warn);
    }

    [[nodiscard]] std::unique_ptr<Likelihood> fitted_likelihood(const FitReport& report,
                                                                const Warn& warn) const override {
        return std::make_unique<Evaluator>(fitted_evaluator(evaluator_, stars_, report, warn));
    }

    void score(FitReport& report, const Pulse& pulse) const override {
        EvaluatorSettings settings = evaluator_.settings();
        if (report.ending == Ending::time_limit) {
            settings.quadrature = Quadrature::fast;
        }
        const Evaluator evaluator = evaluator_.with_settings(settings).watched(pulse);
        const Result result = evaluator.evaluate(report.vector, {.component_likelihoods = false});
        report.search_likelihood = result.search_likelihood;
        report.star_counts.resize(result.integrals.size());
        for (std::size_t at = 0;
             const double probability : evaluator.memberships(report.vector, result)) {
            report.star_counts[at++ % result.integrals.size()] += probability;
        }
        report.log_likelihood = report.search_likelihood * evaluator_.log_scale();
        report.log_evidence = evidence_within_bounds(report, prepared().problem.table());
        report.catalogue = catalogue_digest(file_.model, stars_);
        report.wedge = file_.model.wedge;
        report.flags = flags_of(file_.model);
        warn_of_streams(report,
                        prepared().objective->visibilities(report.vector, result.integrals, pulse));
    }

    void audit(FitReport& report, const survey::Evaluator& fitted,
               const Pulse& pulse) const override {
        if (is_poor(report.goodness.value())) {
            widen_errors(report, fitted, [&](const Vector& vector) {
                return mws::as_survey(evaluator_.watched(pulse), vector, stars_.size());
            });
        }
    }

    void check_claim(const FitReport& claimed, std::size_t /*max_free*/) const override {
        const ParameterTable& table = prepared().problem.table();
        const ModelFlags flags = flags_of(file_.model);
        if (claimed.flags.value_or(flags) != flags) {
            throw InputError(fmt::format("it is a fit with {}, not with {}",
                                         name_of(*claimed.flags), name_of(flags)));
        }
        if (!claimed.comparison.empty() && claimed.names.size() != table.size()) {
            throw InputError(fmt::format("its --streams chose {}, and the model has another number",
                                         streams_in(claimed)));
        }
        if (claimed.survey || claimed.workunit != digest() ||
            claimed.wedge.value_or(file_.model.wedge) != file_.model.wedge ||
            claimed.names != column(table, &Parameter::name)) {
            throw InputError("it is a fit of other stars, another model or other bounds");
        }
        check_vector(claimed, table);
    }

    [[nodiscard]] std::string format_fitted(
        const FitReport& report, const std::filesystem::path& /*folder*/) const override {
        return format_fitted_workunit(file_, report);
    }

private:
    /// What only a search needs. The problem's table has the start, moved within its bounds.
    struct Prepared {
        std::vector<std::string> warnings;
        std::shared_ptr<const WorkunitObjective> objective;
        Problem problem;
    };

    [[nodiscard]] const Prepared& prepared() const {
        return prepared_.get([&] {
            if (const Fault fault = values_fault(file_.model)) {
                throw InputError(fmt::format("the fit cannot start there: {}", *fault));
            }
            ParameterTable table = search_table(file_.model, file_.search, stars_.size());
            std::vector<std::string> warnings;
            const Warn warn = [&](const std::string& message) { warnings.push_back(message); };
            evaluator_.warn_of_misfit(warn);
            warn_of_empty_sky(file_.model, stars_, warn);
            for (std::size_t row = 0;
                 const double value : within_bounds(vector_of(file_.model), table, warn)) {
                table[row++].value = value;
            }
            const auto objective =
                std::make_shared<const WorkunitObjective>(evaluator_, stars_, table);
            return Prepared{std::move(warnings),
                            objective,
                            {std::move(table), objective, resources_of(evaluator_)}};
        });
    }

    void warn_of_streams(FitReport& report, const std::vector<double>& visible) const {
        const Model model = with_vector(file_.model, report.vector);
        const double far_edge = distance_at(model.areas.front().magnitude.max);
        const std::vector<ComponentRows> components = components_of(prepared().problem.table());
        for (std::size_t index = 0; index < visible.size(); ++index) {
            const Stream& stream = model.streams[index];
            if (visible[index] < visibility::doubtful) {
                report.warnings.push_back(
                    fmt::format("stream {} lies largely inside a cut: {:.0f}% of it is seen",
                                index + 1, 100 * visible[index]));
            }
            const ParameterStatus width = report.status[*components[index + 1].find(Role::width)];
            const double r =
                width == ParameterStatus::on_bound ? far_edge : std::min(far_edge, stream.r);
            if (std::abs(stream.sigma) < 1.001 * resolved_sigma(model, r)) {
                report.warnings.push_back(fmt::format(
                    "stream {} is too narrow for the grid; give the area more steps", index + 1));
            }
        }
    }

    Evaluator evaluator_;
    std::vector<Star> stars_;
    ParameterFile file_;
    Lazy<Prepared> prepared_;
};

}  // namespace

std::unique_ptr<FitModel> fit_model_of(const Evaluator& evaluator, std::span<const Star> stars,
                                       ParameterFile start) {
    return std::make_unique<WorkunitFit>(evaluator, stars, std::move(start));
}

std::string format_fitted_workunit(ParameterFile file, const FitReport& report) {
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

FitReport fit(const Evaluator& evaluator, std::span<const Star> stars, const SearchSpace& space,
              const FitSettings& settings, const FitObserver& observer,
              const std::optional<SearchState>& resume) {
    return fit(WorkunitFit(evaluator, stars, start_of(evaluator, space, settings.start)), settings,
               observer, resume);
}

ReportRescorer::ReportRescorer(const Evaluator& evaluator, std::span<const Star> stars,
                               const SearchSpace& space, const std::optional<Vector>& start)
    : model_(fit_model_of(evaluator, stars, start_of(evaluator, space, start))) {
    // Input that allows no fit must not be blamed on a report.
    model_->warn_of_input([](const std::string&) {});
}

}  // namespace mws
