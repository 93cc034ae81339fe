#include "separation/analysis/reporting.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "separation/analysis/doubts.hpp"
#include "separation/analysis/rivals.hpp"
#include "separation/model/sky/region.hpp"

namespace mws {
namespace {

void add_parameter_warnings(const Problem& problem, FitReport& report) {
    const ParameterTable& table = problem.table();
    const bool any_bound = std::ranges::count(report.status, ParameterStatus::on_bound) > 0;
    const Vector scales = any_bound ? problem.scales(report.vector) : Vector();
    for (std::size_t index = 0; index < table.size(); ++index) {
        const Parameter& row = table[index];
        const double room =
            std::min(report.vector[index] - row.bound.min, row.bound.max - report.vector[index]);
        if (report.status[index] == ParameterStatus::on_bound &&
            (row.wraps || room > bound_closeness * scales[index])) {
            report.warnings.push_back(
                fmt::format("{} was stopped at {:.6g}, beyond which the model is refused; it is "
                            "not fitted, and has no error",
                            row.name, report.vector[index]));
        } else if (report.status[index] == ParameterStatus::on_bound) {
            report.warnings.push_back(fmt::format(
                "{} is on its bound, {:.6g}, {}", row.name, report.vector[index],
                std::isnan(report.errors[index]) ? "and has no error" : "so it has only a limit"));
        } else if (report.status[index] == ParameterStatus::unconstrained) {
            report.warnings.push_back(fmt::format(
                "{} is unconstrained: the stars do not confine it between {:.6g} and {:.6g}",
                row.name, row.bound.min, row.bound.max));
        }
    }
    if (std::ranges::count(report.status, ParameterStatus::unmeasured) > 0) {
        report.warnings.emplace_back("the time limit left no time for the errors");
    }
}

/// Scores the other optima, and keeps the rivals among them.
void add_rivals(FitReport& report, const Problem& problem, const std::vector<Vector>& others,
                std::optional<Vec3> pole, const Pulse& pulse) {
    std::vector<Rival> candidates;
    for (const Vector& other : others) {
        const Score score = problem.values({&other, 1}, Accuracy::exact, pulse).front();
        if (problem.objection(other, score, Admission::step, pulse).empty()) {
            candidates.push_back(
                {report.log_likelihood - score.search_likelihood() * problem.log_scale(),
                 report.names, other});
        }
    }
    set_rivals(report, std::move(candidates), pole);
}

void add_checks(FitReport& report, const FitModel& model, const Problem& problem,
                const std::vector<Vector>& others, const Pulse& pulse) {
    std::optional<survey::Evaluator> fitted;
    std::string obstacle;
    try {
        fitted = model.as_survey(report.vector, report.survey, pulse);
    } catch (const InputError& error) {
        obstacle = error.what();
    }
    add_rivals(report, problem, others,
               report.wedge ? stripe_frame(*report.wedge).pole
               : fitted     ? stripe_pole(fitted->survey())
                            : std::nullopt,
               pulse);
    if (fitted) {
        add_doubts(report, *fitted, problem.free_rows().size() + model.implicit_values());
        model.audit(report, *fitted, pulse);
        warn_of_poor_fit(report);
    } else {
        report.warnings.push_back("the fit cannot be checked: " + obstacle);
    }
}

}  // namespace

double tolerable_lattice_error(std::size_t stars) {
    return 2 + 0.003 * std::sqrt(static_cast<double>(stars));
}

bool of_earlier_engine(const FitReport& report) {
    return report.survey && report.engine < report_engine;
}

double leeway_of(const FitReport& report) {
    return of_earlier_engine(report)
               ? tolerable_lattice_error(report.star_count) /
                     (std::numbers::ln10 * static_cast<double>(report.star_count))
               : likelihood_leeway;
}

FitReport report_on(const FitModel& model, Optimum optimum, Ending ending, const Pulse& pulse,
                    const Pulse& deadline) {
    const Problem problem =
        model.problem_at(optimum.vector, optimum.outline, Accuracy::rough, pulse);
    FitReport report{.workunit = model.digest(),
                     .star_count = model.likelihood().star_count(),
                     .names = column(problem.table(), &Parameter::name),
                     .vector = std::move(optimum.vector),
                     .status = std::move(optimum.uncertainty.status),
                     .covariance = std::move(optimum.uncertainty.covariance),
                     .ending = ending,
                     .survey = std::move(optimum.outline),
                     .engine = report_engine,
                     .limits = std::move(optimum.uncertainty.limits)};
    for (std::size_t index = 0; index < report.vector.size(); ++index) {
        report.errors.push_back(std::sqrt(report.covariance[index][index]));
    }
    model.warn_of_input([&](const std::string& warning) { report.warnings.push_back(warning); });
    add_parameter_warnings(problem, report);
    if (!optimum.settled) {
        report.warnings.emplace_back(unsettled_warning);
    }
    model.score(report, pulse);
    report.bic = bic_of(report.log_likelihood, problem.free_rows().size(), report.star_count);

    if (std::ranges::count(report.status, ParameterStatus::unmeasured) > 0 ||
        !unless_halted([&] { add_checks(report, model, problem, optimum.others, deadline); })) {
        report.warnings.emplace_back(
            "the time limit left no time to check the fit against the stars");
    }
    return report;
}

Estimate FitModel::as_it_stands(const Pulse& pulse) const {
    const ParameterTable table = parameters();
    return {as_survey(column(table, &Parameter::value), {}, pulse),
            {},
            std::ranges::count_if(table, &Parameter::free) + implicit_values()};
}

}  // namespace mws
