#include "separation/fit/rescoring.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "separation/fit/assessment.hpp"
#include "separation/fit/fit.hpp"
#include "separation/fit/polish.hpp"

namespace mws {
namespace {

/// What hosts may differ by in search_likelihood, as in the comparison of two results.
constexpr double likelihood_leeway = 1e-7;
/// Relative. Hosts' libraries may differ in a default bound's last digit.
constexpr double value_leeway = 1e-9;
/// Of all the stars.
constexpr double count_leeway = 1e-6;
/// Relative. The errors come from differences of gradients, which magnify rounding.
constexpr double error_leeway = 0.02;
/// A vector is no optimum if so few evaluations gain so much in natural log-likelihood.
constexpr PolishGoal optimum_test{.max_evaluations = 10};
constexpr double optimum_leeway = 1;

void expect_near(std::string_view what, double claimed, double found, double leeway) {
    if (!(std::abs(claimed - found) <= leeway || (std::isnan(claimed) && std::isnan(found)))) {
        throw InputError(fmt::format("{} is given as {}, but is {}", what, claimed, found));
    }
}

void check_vector(const FitReport& claimed, const Bounds& bounds) {
    const Vector ordered = canonical(claimed.vector, bounds);
    for (std::size_t index = 0; index < bounds.size(); ++index) {
        const double value = claimed.vector[index];
        const double leeway = value_leeway * std::abs(value);
        if (!(value >= bounds[index].min - leeway && value <= bounds[index].max + leeway)) {
            throw InputError(fmt::format("{} is {}, outside its bounds of {} and {}",
                                         claimed.names[index], value, bounds[index].min,
                                         bounds[index].max));
        }
        if (std::abs(ordered[index] - value) > leeway) {
            throw InputError("its streams are not in the order that a fit gives them");
        }
    }
}

void check_figures(const FitReport& claimed, const FitReport& found, double log_scale) {
    const double nats = likelihood_leeway * log_scale;
    expect_near("log_likelihood", claimed.log_likelihood, found.log_likelihood, nats);
    expect_near("bic", claimed.bic, found.bic, 2 * nats);
    for (std::size_t component = 0; component < found.star_counts.size(); ++component) {
        expect_near(fmt::format("the star count of component {}", component),
                    claimed.star_counts[component], found.star_counts[component],
                    count_leeway * static_cast<double>(found.star_count));
    }
    for (std::size_t row = 0; row < found.names.size(); ++row) {
        const std::string& name = found.names[row];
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

void adopt_account(const FitReport& claimed, FitReport& found) {
    for (const Milestone& milestone : claimed.history) {
        if (milestone.search_likelihood > found.search_likelihood + likelihood_leeway ||
            milestone.evaluations > claimed.evaluations) {
            throw InputError("its history goes beyond its result");
        }
    }
    found.strategy = name_of(strategy_named(claimed.strategy));
    found.seed = claimed.seed;
    found.ending = claimed.ending;
    found.evaluations = claimed.evaluations;
    found.seconds = claimed.seconds;
    found.history = claimed.history;
}

}  // namespace

struct ReportRescorer::Problem {
    Objective objective;
    std::string digest;
    std::vector<std::string> input_warnings;
};

ReportRescorer::ReportRescorer(const Evaluator& evaluator, std::span<const Star> stars,
                               const SearchSpace& space, const std::optional<Vector>& start) {
    const Model model = start ? with_vector(evaluator.model(), *start) : evaluator.model();
    Problem problem{Objective(evaluator, bounds_of(model, space))};
    problem.digest = workunit_digest(problem.objective, stars);
    const Warn warn = [&](const std::string& text) { problem.input_warnings.push_back(text); };
    warn_of_uncovered_stars(model, stars, warn);
    start_within(model, problem.objective.bounds(), warn);
    problem_ = std::make_shared<Problem>(std::move(problem));
}

FitReport ReportRescorer::rescore(const FitReport& claimed,
                                  const std::function<void()>& poll) const {
    const auto& [objective, digest, input_warnings] = *problem_;
    const Evaluator& evaluator = objective.evaluator();
    if (claimed.workunit != digest || claimed.names != parameter_names(objective.model()) ||
        claimed.star_count != evaluator.star_count() ||
        claimed.wedge.value_or(objective.model().wedge) != objective.model().wedge) {
        throw InputError("it is a fit of other stars, another model or other bounds");
    }
    check_vector(claimed, objective.bounds());
    // The errors cost fifty times as much as this, so most false reports end here.
    const Result result = evaluator.evaluate(claimed.vector, {.component_likelihoods = false});
    expect_near("search_likelihood", claimed.search_likelihood, result.search_likelihood,
                likelihood_leeway);
    if (!objective.admits(claimed.vector, result, visibility::wall * (1 - error_leeway))) {
        throw InputError("its vector is one that a search refuses");
    }

    Supervisor supervisor(evaluator.settings().cpu->pool(), [&] {
        if (poll) {
            poll();
        }
        return true;
    });
    FitReport found = assess(objective, claimed.vector, supervisor);
    check_figures(claimed, found, objective.log_scale());
    if (std::ranges::count(claimed.warnings, unsettled_warning) > 0) {
        found.warnings.emplace_back(unsettled_warning);
    } else if (const Candidate better =
                   polish(objective, found.vector, optimum_test, supervisor).best;
               (better.search_likelihood - found.search_likelihood) * objective.log_scale() >
               optimum_leeway) {
        throw InputError("its vector is given as an optimum, but is none");
    }
    adopt_account(claimed, found);
    found.workunit = digest;
    found.warnings.insert(found.warnings.begin(), input_warnings.begin(), input_warnings.end());
    return found;
}

}  // namespace mws
