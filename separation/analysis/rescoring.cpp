// Checks the report of a fit that ran elsewhere, without repeating its search.
#include "separation/fit/rescoring.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "separation/analysis/reporting.hpp"
#include "separation/analysis/rivals.hpp"

namespace mws {
namespace {

/// Relative. The errors come from differences of gradients, which magnify rounding.
constexpr double error_leeway = 0.02;
/// What those errors come to in the logarithm of the evidence.
constexpr double evidence_leeway = 0.3;
/// As a share of all the stars.
constexpr double count_leeway = 1e-6;

/// A vector is no optimum if so few evaluations gain over 1 in ln L, or 100 times the gain at which
/// its climb settles.
constexpr std::uint64_t test_evaluations = 10;
constexpr double least_leeway = 1;
constexpr double leeway_in_settled_gains = 100;
/// After so many evaluations a value, a fit that has not settled is still within ten times that.
constexpr std::uint64_t ample_evaluations = 80;
constexpr double unsettled_leeway = 10;

/// The rivals' vectors that are worth scoring again.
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
    if (claimed.log_evidence && claimed.engine == found.engine &&
        claimed.ending != Ending::time_limit) {
        expect_near("log_evidence", *claimed.log_evidence, found.log_evidence.value_or(0),
                    nats + evidence_leeway);
    }
    for (std::size_t component = 0; component < found.star_counts.size(); ++component) {
        expect_near(fmt::format("the star count of component {}", component),
                    claimed.star_counts[component], found.star_counts[component],
                    count_leeway * static_cast<double>(found.star_count));
    }
    // A workunit's earlier report has the same likelihood, but may have other errors.
    for (std::size_t row = 0; claimed.engine == found.engine && row < found.names.size(); ++row) {
        const std::string& name = found.names[row];
        // Short of time, a workunit's fit gives no errors, and a survey's gives rougher ones.
        if (claimed.ending == Ending::time_limit &&
            (claimed.survey || (claimed.status[row] == ParameterStatus::unmeasured &&
                                std::isnan(claimed.errors[row])))) {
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

void check_optimum(const FitModel& model, const FitReport& found, bool settled,
                   const Pulse& pulse) {
    const Problem problem = model.problem_at(found.vector, found.survey, Accuracy::rough, pulse);
    const bool ample = found.ending != Ending::time_limit && found.ending != Ending::stopped &&
                       found.evaluations >= ample_evaluations * problem.free_rows().size();
    if (!settled && !ample) {
        return;
    }
    ClimbGoal goal = model.final_climb(found.vector, found.survey);
    goal.polish.max_evaluations = test_evaluations;
    const Polished top = polish(problem, found.vector, goal.polish, pulse);
    const double leeway = std::max(least_leeway, leeway_in_settled_gains * goal.settled_gain);
    if ((top.score.value - top.first_value) * problem.log_scale() >
        (settled ? 1 : unsettled_leeway) * leeway) {
        throw InputError("its vector is no optimum, as after such a search it would be");
    }
}

}  // namespace

FitReport rescore(const FitModel& model, const FitReport& claimed, std::size_t max_free,
                  const std::function<void()>& poll) {
    const Pulse pulse = supervised(poll ? poll : [] {});
    model.check_claim(claimed, max_free);

    // The errors cost fifty times as much as this, so most false reports end here.
    const Problem problem =
        model.problem_at(claimed.vector, claimed.survey, Accuracy::exact, pulse);
    const Score score = problem.values({&claimed.vector, 1}, Accuracy::exact, pulse).front();
    expect_near("search_likelihood", claimed.search_likelihood, score.search_likelihood(),
                leeway_of(claimed));
    check_history(claimed);
    if (!problem.objection(claimed.vector, score, Admission::claim, pulse).empty()) {
        throw InputError("its vector is one that a search refuses");
    }

    const bool settled = std::ranges::count(claimed.warnings, unsettled_warning) == 0;
    FitReport found =
        report_on(model,
                  {claimed.vector, claimed.survey, settled,
                   uncertainty_at(problem, claimed.vector, pulse, model.curvature(claimed.survey)),
                   claimed_rivals(claimed)},
                  claimed.ending, pulse, pulse);
    found.strategy = name_of(strategy_named(claimed.strategy));
    found.seed = claimed.seed;
    found.evaluations = claimed.evaluations;
    found.seconds = claimed.seconds;
    found.history = claimed.history;
    if (of_earlier_engine(claimed)) {
        // Its figures are replaced by those found here.
        for (Milestone& milestone : found.history) {
            milestone.search_likelihood =
                std::min(milestone.search_likelihood, found.search_likelihood);
        }
    } else {
        check_figures(claimed, found, problem.log_scale());
    }
    if (std::abs(found.lattice_error) > 10 * tolerable_lattice_error(found.star_count)) {
        throw InputError("its likelihood is not that of the stars themselves");
    }
    check_optimum(model, found, settled, pulse);
    return found;
}

FitReport ReportRescorer::rescore(const FitReport& claimed,
                                  const std::function<void()>& poll) const {
    return mws::rescore(*model_, claimed, 0, poll);
}

}  // namespace mws
