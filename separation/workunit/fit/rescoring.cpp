#include "separation/fit/rescoring.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "separation/search/polish.hpp"
#include "separation/search/symmetry.hpp"
#include "separation/workunit/fit/workunit_fit.hpp"

namespace mws {
namespace {

/// Relative. Hosts' libraries may differ in a default bound's last digit.
constexpr double value_leeway = 1e-9;
/// A vector is no optimum if so few evaluations gain so much in natural log-likelihood.
constexpr PolishGoal optimum_test{.max_evaluations = 10};
constexpr double optimum_leeway = 1;
/// A fit that has not settled is still that near an optimum after so many evaluations a value.
constexpr double unsettled_leeway = 10;
constexpr std::uint64_t ample_evaluations = 80;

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
    if (!claimed.comparison.empty() && claimed.names.size() != problem.table().size()) {
        throw InputError(fmt::format("its --streams chose {}, and the model has another number",
                                     streams_in(claimed)));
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
    FitReport found = workunit_->report(
        {claimed.vector, settled, uncertainty_at(problem, claimed.vector, pulse), claimed.ending,
         claimed.evaluations, claimed.seconds, claimed.history, claimed_rivals(claimed)},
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
