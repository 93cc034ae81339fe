#include "separation/analysis/report_parts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "separation/analysis/rivals.hpp"

namespace mws {
namespace {

/// Of all the stars.
constexpr double count_leeway = 1e-6;

void add_parameter_warnings(const ParameterTable& table, FitReport& report) {
    for (std::size_t index = 0; index < table.size(); ++index) {
        const Parameter& row = table[index];
        if (report.status[index] == ParameterStatus::on_bound) {
            report.warnings.push_back(fmt::format("{} is on its bound, {:.6g}, and has no error",
                                                  row.name, report.vector[index]));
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

}  // namespace

std::string Digest::text() const { return fmt::format("{:016x}", state_); }

FitReport report_on(Optimum optimum, const Problem& problem, std::size_t star_count,
                    double search_likelihood, std::vector<std::string> warnings) {
    FitReport report{.star_count = star_count,
                     .search_likelihood = search_likelihood,
                     .log_likelihood = search_likelihood * problem.log_scale(),
                     .names = column(problem.table(), &Parameter::name),
                     .vector = std::move(optimum.vector),
                     .status = std::move(optimum.uncertainty.status),
                     .covariance = std::move(optimum.uncertainty.covariance),
                     .warnings = std::move(warnings),
                     .ending = optimum.ending,
                     .evaluations = optimum.evaluations,
                     .seconds = optimum.seconds,
                     .history = std::move(optimum.history)};
    report.bic = bic_of(report.log_likelihood, problem.free_rows().size(), star_count);
    for (std::size_t index = 0; index < report.vector.size(); ++index) {
        report.errors.push_back(std::sqrt(report.covariance[index][index]));
    }
    add_parameter_warnings(problem.table(), report);
    if (!optimum.settled) {
        report.warnings.emplace_back(unsettled_warning);
    }
    return report;
}

void add_rivals(FitReport& report, std::span<const Vector> others,
                const std::function<double(const Vector&)>& log_likelihood,
                std::optional<Vec3> pole) {
    std::vector<Rival> candidates;
    for (const Vector& other : others) {
        candidates.push_back({report.log_likelihood - log_likelihood(other), report.names, other});
    }
    set_rivals(report, std::move(candidates), pole);
}

std::vector<Vector> claimed_rivals(const FitReport& claimed) {
    std::vector<Vector> vectors;
    for (const Rival& rival : claimed.rivals) {
        if (rival.names == claimed.names && vectors.size() < most_rivals) {
            vectors.push_back(rival.vector);
        }
    }
    return vectors;
}

void expect_near(std::string_view what, double claimed, double found, double leeway) {
    if (!(std::abs(claimed - found) <= leeway || (std::isnan(claimed) && std::isnan(found)))) {
        throw InputError(fmt::format("{} is given as {}, but is {}", what, claimed, found));
    }
}

void check_figures(const FitReport& claimed, const FitReport& found, double log_scale) {
    const double nats = likelihood_leeway * log_scale;
    expect_near("the number of stars", static_cast<double>(claimed.star_count),
                static_cast<double>(found.star_count), 0);
    expect_near("log_likelihood", claimed.log_likelihood, found.log_likelihood, nats);
    expect_near("bic", claimed.bic, found.bic, 2 * nats);
    for (std::size_t component = 0; component < found.star_counts.size(); ++component) {
        expect_near(fmt::format("the star count of component {}", component),
                    claimed.star_counts[component], found.star_counts[component],
                    count_leeway * static_cast<double>(found.star_count));
    }
    for (std::size_t row = 0; row < found.names.size(); ++row) {
        const std::string& name = found.names[row];
        if (claimed.status[row] == ParameterStatus::unmeasured && std::isnan(claimed.errors[row]) &&
            claimed.ending == Ending::time_limit) {
            continue;
        }
        if (claimed.status[row] != found.status[row]) {
            throw InputError(fmt::format("{} is given as {}, but is {}", name,
                                         name_of(claimed.status[row]), name_of(found.status[row])));
        }
        expect_near("the error of " + name, claimed.errors[row], found.errors[row],
                    error_leeway * found.errors[row]);
        for (std::size_t column = 0; column < found.names.size(); ++column) {
            // fmax, since the error of a value on its bound is NaN.
            const double scale = std::fmax(found.errors[row] * found.errors[column], 0);
            expect_near(fmt::format("the covariance of {} and {}", name, found.names[column]),
                        claimed.covariance[row][column], found.covariance[row][column],
                        2 * error_leeway * scale);
        }
    }
}

void check_history(const FitReport& claimed) {
    constexpr double beyond_any_search = 1e12;
    if (!(claimed.seconds >= 0 && claimed.seconds < beyond_any_search &&
          static_cast<double>(claimed.evaluations) < beyond_any_search)) {
        throw InputError("its seconds or evaluations are impossible");
    }
    for (const Milestone& milestone : claimed.history) {
        if (milestone.search_likelihood > claimed.search_likelihood + likelihood_leeway ||
            milestone.evaluations > claimed.evaluations) {
            throw InputError("its history goes beyond its result");
        }
    }
}

}  // namespace mws
