#include "separation/search/growth.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include "separation/search/outline.hpp"
#include "separation/search/proposals.hpp"
#include "separation/search/standing.hpp"
#include "separation/search/survey_objective.hpp"

namespace mws::survey {
namespace {

constexpr std::uint64_t trial_evaluations = 20;
constexpr std::uint64_t removal_evaluations = 5;
constexpr std::uint64_t settling_evaluations = 100;
constexpr double fine_cells = 12'000;
/// As Peak::promise. Among many stars, small faults of the selection make peaks as high as a weak
/// stream's, and each trial takes a second. So it rises with their number.
constexpr double promise_among_few = -0.5;
constexpr double promise_per_star = 4e-6;
constexpr double most_promise = 5;
/// No kind that is added has fewer.
constexpr std::size_t satellite_values = 5;
// In ln(evidence).
/// What a component, or a further stretch of one, must gain to be worth having.
constexpr double least_significance = 4.5;
constexpr double least_improvement = 0.5;
/// A track that falls short by less than this may be a part of a longer one.
constexpr double short_of_length = 8;
/// What runs far across the sky is a stream, even where a straight cloud would be thriftier.
constexpr double track_preference = 20;
/// For each star. Changes that gain less leave the other components where they are.
constexpr double large_gain = 1e-3;

struct Trial {
    Change change;
    Outcome outcome;
    /// Its evidence, less what is due from it.
    double merit = 0;
    bool taken = false;
};

double due_from(const Change& change) {
    if (change.type == Change::Type::long_cloud_as_track) {
        return -track_preference;
    }
    const int more = (change.added ? 1 : 0) - static_cast<int>(change.removed.size()) +
                     (change.type == Change::Type::extension ? 1 : 0);
    return least_improvement + least_significance * more;
}

class Growth {
public:
    Growth(Evaluator start, const FitSettings& settings)
        : start_(std::move(start)),
          evidence_(start_),
          seed_(settings.seed),
          max_free_(std::max(settings.max_free, free_count(start_.survey()))),
          streams_(settings.streams ? std::optional(settings.streams->most) : std::nullopt) {}

    RoundOutcome round(SearchState& state, std::uint64_t budget, const Pulse& pulse) {
        const Survey model = model_from(start_.survey(), state.survey.value(),
                                        state.population.empty() ? vector_of(start_.survey())
                                                                 : state.population.front().vector);
        if (state.population.empty() || state.rounds == 0) {
            const Outcome first = settled(start_, evidence_, model, {}, budget, pulse);
            state.evaluations += first.evaluations;
            adopt(first, state);
            return RoundOutcome::gained;
        }
        const Standing standing(start_, evidence_, model, pulse);
        const Evaluator evaluator = start_.for_search(model, standing.near()).watched(pulse);
        const auto& populations = evaluator.catalogue().populations();
        while (grids_.size() < populations.size()) {
            grids_.emplace_back(
                evaluator.clump_grids().of(populations[grids_.size()], evaluator.cpu()),
                start_.survey(), fine_cells, evaluator.cpu());
        }
        const Proposer proposer(evaluator, standing.expected(), given(), grids_, state.tried);
        std::vector<Trial> trials = proposed(proposer, model, state);
        if (trials.empty()) {
            return RoundOutcome::exhausted;
        }
        const std::uint64_t each = std::min(trial_evaluations, budget / (2 * trials.size() + 1));
        if (each < 2) {
            return RoundOutcome::unaffordable;
        }
        run(trials, standing, proposer, each, pulse);
        std::ranges::stable_sort(trials, std::greater{}, &Trial::merit);
        std::uint64_t evaluations = 1;
        for (const Trial& trial : trials) {
            evaluations += trial.outcome.evaluations;
        }
        // Changes that are good alone may spoil each other, so the best then has a turn by itself.
        bool changed = false;
        for (std::span chosen(trials); const std::optional<Survey> other = combined(chosen, model);
             chosen = chosen.first(1)) {
            const Outcome top = settled(
                start_, evidence_, *other, standing.near(),
                is_large(chosen) ? std::min(settling_evaluations, budget - evaluations) : 1, pulse);
            pulse();
            evaluations += top.evaluations;
            changed = must_grow(model) ||
                      bears_out(chosen,
                                top.search_likelihood - state.population.front().search_likelihood);
            if (changed) {
                adopt(top, state);
            }
            if (changed || std::ranges::count_if(chosen, &Trial::taken) == 1) {
                break;
            }
            std::ranges::for_each(chosen, [](Trial& trial) { trial.taken = false; });
        }
        state.evaluations += evaluations;
        for (const Trial& trial : trials) {
            // One that only had to give way to a better one may be tried again.
            if (trial.taken || !(trial.merit > 0)) {
                state.tried.push_back(trial.change.mark_after(trial.merit));
            }
        }
        return changed ? RoundOutcome::gained : RoundOutcome::barren;
    }

private:
    [[nodiscard]] std::size_t given() const { return start_.survey().components.size(); }
    [[nodiscard]] bool must_grow(const Survey& model) const {
        return stream_count(model) < streams_;
    }

    void adopt(const Outcome& outcome, SearchState& state) const {
        if (outcome.search_likelihood > failed_likelihood) {
            state.population = {{vector_of(outcome.model), outcome.search_likelihood}};
            state.survey = outline_of(outcome.model, given());
        }
    }

    [[nodiscard]] bool allows(const Survey& model, const Survey& before) const {
        const std::size_t streams = stream_count(model);
        return !survey_fault(model) && free_count(model) <= max_free_ &&
               (!streams_ || (streams <= streams_ && streams >= stream_count(before)));
    }

    [[nodiscard]] std::vector<Trial> proposed(const Proposer& proposer, const Survey& model,
                                              const SearchState& state) const {
        std::vector<Trial> trials;
        const auto take = [&](std::vector<Change> changes) {
            for (Change& change : changes) {
                if (allows(change.applied_to(model, start_.survey()), model)) {
                    trials.push_back({std::move(change)});
                }
            }
        };
        if (stream_count(model) != streams_ && free_count(model) + satellite_values <= max_free_) {
            const double promise = std::min(
                most_promise,
                promise_among_few + promise_per_star * static_cast<double>(start_.star_count()));
            take(proposer.additions(
                must_grow(model) ? -std::numeric_limits<double>::infinity() : promise,
                Random(seed_, state.rounds)));
        }
        if (!must_grow(model)) {
            take(proposer.growths());
            take(proposer.other_kinds());
            if (trials.empty() || state.rounds_without_gain > 0) {
                take(proposer.removals());
            }
        }
        return trials;
    }

    void run(std::vector<Trial>& trials, const Standing& standing, const Proposer& proposer,
             std::uint64_t budget, const Pulse& pulse) const {
        const Survey& model = standing.model();
        // The removals come last.
        std::vector<std::size_t> removed;
        for (const Trial& trial : trials) {
            if (!trial.change.added) {
                removed.push_back(std::ranges::find(model.components, trial.change.removed.front(),
                                                    &Component::name) -
                                  model.components.begin());
            }
        }
        const std::size_t first_removal = trials.size() - removed.size();
        start_.cpu().pool().for_each(
            first_removal,
            [&](std::size_t at) {
                auto& [change, outcome, merit, taken] = trials[at];
                if (change.without_clumps) {
                    outcome = standing.refitted(change.applied_to(model, start_.survey()),
                                                2 * budget, pulse);
                    return;
                }
                const double due = due_from(change);
                const bool may_lengthen =
                    change.added->kind->has_splines() && change.type != Change::Type::extension;
                outcome =
                    standing.tried(change.applied_to(model, start_.survey()),
                                   must_grow(model) ? -std::numeric_limits<double>::infinity()
                                                    : due - (may_lengthen ? short_of_length : 0),
                                   budget, pulse);
                if (may_lengthen && outcome.evidence < due &&
                    outcome.evidence > due - short_of_length) {
                    const Change longer =
                        proposer.lengthened(change, outcome.model.components.back());
                    if (const Survey other = longer.applied_to(model, start_.survey());
                        allows(other, model)) {
                        Outcome second = standing.tried(other, due, budget, pulse);
                        second.evaluations = outcome.evaluations += second.evaluations;
                        if (second.evidence > due + least_significance) {
                            change = longer;
                            outcome = std::move(second);
                        }
                    }
                }
            },
            pulse);
        for (std::size_t at = first_removal;
             Outcome & outcome :
             standing.without(removed, std::min(budget, removal_evaluations), pulse)) {
            trials[at++].outcome = std::move(outcome);
        }
        for (Trial& trial : trials) {
            trial.merit = trial.outcome.evidence - due_from(trial.change);
        }
    }

    /// Takes the best trial if it has merit, and the others that go with it.
    [[nodiscard]] std::optional<Survey> combined(std::span<Trial> trials,
                                                 const Survey& before) const {
        Trial& best = trials.front();
        if (!(best.merit > (must_grow(before) ? -std::numeric_limits<double>::infinity() : 0))) {
            return {};
        }
        Survey model = best.outcome.model;
        best.taken = true;
        for (Trial& trial : trials) {
            // A removal counts on all other components, and so does a change of the clumps.
            const auto is_local = [](const Change& own) {
                return own.added && !own.without_clumps;
            };
            if (!(trial.merit > 0) || !is_local(trial.change) || !is_local(best.change) ||
                std::ranges::any_of(trials, [&](const Trial& other) {
                    return other.taken && other.change.contends_with(trial.change);
                })) {
                continue;
            }
            Change polished = trial.change;
            polished.added = trial.outcome.model.components.back();
            if (Survey more = polished.applied_to(model, start_.survey());
                !trial.taken && allows(more, before)) {
                model = std::move(more);
                trial.taken = true;
            }
        }
        return model;
    }

    /// Whether the rest of the model should move to make room for the changes.
    [[nodiscard]] bool is_large(std::span<const Trial> trials) const {
        double gain = 0;
        for (const Trial& trial : trials) {
            gain += trial.taken ? trial.merit : 0;
        }
        return gain > large_gain * static_cast<double>(start_.star_count());
    }

    /// Whether the trials that were taken keep any merit, now that the whole model's
    /// search_likelihood has risen by so much.
    [[nodiscard]] bool bears_out(std::span<const Trial> trials, double rise) const {
        double merit = rise * start_.log_scale();
        for (const Trial& trial : trials) {
            merit += trial.taken ? trial.merit - trial.outcome.gain : 0;
        }
        return merit > 0;
    }

    Evaluator start_;
    Evidence evidence_;
    std::uint64_t seed_;
    std::size_t max_free_;
    std::optional<std::size_t> streams_;
    /// By tracer.
    std::deque<FineGrid> grids_;
};

}  // namespace

StrategyRound growth_strategy(const Evaluator& evaluator, const FitSettings& settings) {
    if (settings.strategy != Strategy::grow) {
        throw InputError("a survey's strategy is grow or local, not " +
                         std::string(name_of(settings.strategy)));
    }
    return std::bind_front(&Growth::round, std::make_shared<Growth>(evaluator, settings));
}

}  // namespace mws::survey
