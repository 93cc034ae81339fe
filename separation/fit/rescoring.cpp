#include "separation/fit/rescoring.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "separation/fit/search/polish.hpp"
#include "separation/fit/search/symmetry.hpp"
#include "separation/fit/workunit_fit.hpp"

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
/// A fit that has not settled is still that near an optimum after so many evaluations a value.
constexpr double unsettled_leeway = 10;
constexpr std::uint64_t ample_evaluations = 80;

void expect_near(std::string_view what, double claimed, double found, double leeway) {
    if (!(std::abs(claimed - found) <= leeway || (std::isnan(claimed) && std::isnan(found)))) {
        throw InputError(fmt::format("{} is given as {}, but is {}", what, claimed, found));
    }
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

}  // namespace

ReportRescorer::ReportRescorer(const Evaluator& evaluator, std::span<const Star> stars,
                               const SearchSpace& space, const std::optional<Vector>& start)
    : workunit_(std::make_shared<WorkunitFit>(evaluator, stars, space, start, Warn{})),
      wedge_(evaluator.model().wedge),
      flags_(flags_of(evaluator.model())) {}

FitReport ReportRescorer::rescore(const FitReport& claimed,
                                  const std::function<void()>& poll) const {
    const Problem& problem = workunit_->problem();
    const Pulse pulse = supervised(poll ? poll : [] {});
    if (claimed.flags.value_or(flags_) != flags_) {
        throw InputError(fmt::format("it is a fit with {}, not with {}", name_of(*claimed.flags),
                                     name_of(flags_)));
    }
    if (claimed.workunit != workunit_->digest() || claimed.wedge.value_or(wedge_) != wedge_ ||
        claimed.names != column(problem.table(), &Parameter::name)) {
        throw InputError("it is a fit of other stars, another model or other bounds");
    }
    check_vector(claimed, problem.table());
    // The errors cost fifty times as much as this, so most false reports end here.
    const Score score = problem.values({&claimed.vector, 1}, Accuracy::exact, pulse).front();
    expect_near("search_likelihood", claimed.search_likelihood, score.value, likelihood_leeway);
    check_history(claimed);
    // A vector at the wall may be just behind it on another host.
    const double wall = visibility::wall * (1 - error_leeway);
    if (score.failed() || workunit_->objective().hides_stream(claimed.vector, score, wall, pulse)) {
        throw InputError("its vector is one that a search refuses");
    }

    const bool settled = std::ranges::count(claimed.warnings, unsettled_warning) == 0;
    FitReport found =
        workunit_->report({claimed.vector, settled, uncertainty_at(problem, claimed.vector, pulse),
                           claimed.ending, claimed.evaluations, claimed.seconds, claimed.history},
                          pulse);
    found.strategy = name_of(strategy_named(claimed.strategy));
    found.seed = claimed.seed;
    check_figures(claimed, found, problem.log_scale());
    const bool ample = claimed.ending != Ending::time_limit && claimed.ending != Ending::stopped &&
                       claimed.evaluations >= ample_evaluations * problem.free_rows().size();
    if (settled || ample) {
        const Candidate best = polish(problem, found.vector, optimum_test, pulse).best;
        if ((best.search_likelihood - found.search_likelihood) * problem.log_scale() >
            (settled ? optimum_leeway : unsettled_leeway)) {
            throw InputError("its vector is no optimum, as after such a search it would be");
        }
    }
    return found;
}

}  // namespace mws
