#include "separation/search/growth.hpp"

#include <algorithm>
#include <memory>
#include <numeric>
#include <optional>
#include <utility>

#include "common/lazy.hpp"
#include "separation/search/outline.hpp"
#include "separation/search/proposals.hpp"
#include "separation/search/survey_objective.hpp"

namespace mws::survey {
namespace {

/// The trials of a round must not depend on the number of threads, or the result would.
constexpr std::size_t trials = 6;
constexpr std::uint64_t trial_evaluations = 24;
constexpr std::uint64_t winner_evaluations = 100;
/// The gains in ln L at which their climbs end.
constexpr double trial_gain = 1;
constexpr double winner_gain = 0.5;
/// A peak's height alone must gain this share of what a component costs in the BIC.
constexpr double least_promise = 0.3;

std::string unused_name(const Survey& model, const std::string& kind) {
    for (int number = 1;; ++number) {
        std::string name = kind + std::to_string(number);
        if (std::ranges::count(model.components, name, &Component::name) +
                std::ranges::count(model.fields, name,
                                   [](auto& field) { return field.tracer.name; }) +
                std::ranges::count(model.fields, name, &Field::name) ==
            0) {
            return name;
        }
    }
}

/// Low numbers most often.
std::size_t early_among(std::size_t count, Random& random) {
    const double draw = random.uniform();
    return static_cast<std::size_t>(draw * draw * static_cast<double>(count));
}

struct Grown {
    Survey model;
    double search_likelihood;
    double bic;
    std::uint64_t evaluations = 0;
};

class Growth {
public:
    Growth(Evaluator evaluator, const FitSettings& settings)
        : evaluator_(std::move(evaluator)),
          seed_(settings.seed),
          max_free_(settings.max_free),
          streams_(settings.streams ? std::optional(settings.streams->most) : std::nullopt) {}

    RoundOutcome round(SearchState& state, std::uint64_t budget, const Pulse& pulse) const {
        const Survey& start = evaluator_.survey();
        const bool fresh = state.population.empty();
        const Grown before =
            fresh ? scored(start, failed_likelihood)
                  : scored(model_from(start, state.survey.value(), state.population.front().vector),
                           state.population.front().search_likelihood);
        const bool first = fresh || state.rounds == 0;
        if (!first && budget < 2 * (trials + 1)) {
            return RoundOutcome::unaffordable;
        }
        const Grown after = first ? climbed(before.model, budget, winner_gain, pulse)
                                  : grown(before, state.rounds, budget, pulse);
        state.evaluations += after.evaluations;
        if (after.search_likelihood > failed_likelihood) {
            state.population = {{vector_of(after.model), after.search_likelihood}};
            state.survey = outline_of(after.model, start.components.size());
        }
        // Replacing a component is worth going on with only if it gains what a new one would cost.
        const bool gained =
            first || after.model.components.size() > before.model.components.size() ||
            after.bic < before.bic - bic_of(0, cloud_values, evaluator_.star_count());
        return gained ? RoundOutcome::gained : RoundOutcome::barren;
    }

private:
    [[nodiscard]] Grown scored(Survey model, double search_likelihood,
                               std::uint64_t evaluations = 0) const {
        const double bic = bic_of(search_likelihood * evaluator_.log_scale(), free_count(model),
                                  evaluator_.star_count());
        return {std::move(model), search_likelihood, bic, evaluations};
    }

    [[nodiscard]] Grown climbed(const Survey& model, std::uint64_t budget, double least_gain,
                                const Pulse& pulse) const {
        const auto problem_at = [&](const Vector& vector) {
            return problem_of(evaluator_.with_model(with_vector(model, vector)), Accuracy::rough,
                              pulse);
        };
        const Climbed top =
            climb(problem_at, {vector_of(model)}, climb_goal(least_gain), budget, pulse);
        return scored(with_vector(model, top.vector), top.score.search_likelihood(),
                      top.evaluations);
    }

    /// How many more values the model may have.
    [[nodiscard]] std::size_t room_in(const Survey& model) const {
        if (model.components.size() == limits::components || stream_count(model) == streams_) {
            return 0;
        }
        const std::size_t ratios = evaluator_.catalogue().populations().size() - 1;
        const std::size_t room = std::min(max_free_ - std::min(max_free_, free_count(model)),
                                          limits::survey_values - vector_of(model).size());
        return room - std::min(room, ratios);
    }

    /// The model with a new component on one of the peaks. Nothing if there is no room, even
    /// without one of the added components. `shares` are by component.
    [[nodiscard]] std::optional<Survey> proposed(Survey model, const Vector& shares,
                                                 std::span<const PeakFinder::Peak> peaks,
                                                 std::size_t trial, Random random) const {
        const std::size_t given = evaluator_.survey().components.size();
        const bool as_track = trial % 2 == 1 || room_in(model) == least_track_values;
        if (room_in(model) < least_track_values && model.components.size() > given) {
            std::vector<std::size_t> added(model.components.size() - given);
            std::iota(added.begin(), added.end(), given);
            std::ranges::stable_sort(added, {},
                                     [&](std::size_t component) { return shares[component]; });
            model.components.erase(
                model.components.begin() +
                static_cast<std::ptrdiff_t>(added[early_among(added.size(), random)]));
        }
        const std::size_t room = room_in(model);
        if (room < least_track_values) {
            return {};
        }
        const PeakFinder::Peak& peak =
            peaks[trial < 2 ? random.below(std::min<std::size_t>(2, peaks.size()))
                            : early_among(peaks.size(), random)];
        Component component = as_track || room < cloud_values ? track_through(peak, room, random)
                                                              : cloud_at(peak, random);
        share_among_tracers(component, peak, model);
        component.name = unused_name(model, component.kind->name);
        model.components.push_back(std::move(component));
        return with_pinned_bounds(std::move(model));
    }

    /// The best trial if its BIC is lower, and otherwise `current`, with the round's evaluations.
    [[nodiscard]] Grown grown(const Grown& current, std::uint64_t round_number,
                              std::uint64_t budget, const Pulse& pulse) const {
        const Evaluator standing = evaluator_.with_model(current.model).watched(pulse);
        const std::vector<PeakFinder::Peak> peaks =
            finder_.get([&] { return PeakFinder(standing); }).peaks(standing);
        const Vector shares = standing.evaluate(vector_of(current.model)).shares;
        const std::uint64_t each = std::min(trial_evaluations, budget / (trials + 1));
        const double price = bic_of(0, least_track_values, standing.star_count()) / 2;
        const bool forced = stream_count(current.model) < streams_;
        const bool promising =
            !peaks.empty() && (forced || peaks[0].match.gain() > least_promise * price);

        std::vector<std::optional<Grown>> outcomes(promising ? trials : 0);
        standing.cpu().for_each(outcomes.size(), [&](std::size_t trial) {
            if (const auto model = proposed(current.model, shares, peaks, trial,
                                            Random(seed_, round_number, trial))) {
                outcomes[trial] = climbed(*model, each, trial_gain, pulse);
            }
        });
        pulse();
        std::erase(outcomes, std::nullopt);

        // The values are limited, so a gain counts for each one that it takes.
        const auto merit = [&](const std::optional<Grown>& trial) {
            const double added = static_cast<double>(free_count(trial->model)) -
                                 static_cast<double>(free_count(current.model));
            const double fall = current.bic - trial->bic;
            return fall > 0 ? fall / std::max<double>(added, cloud_values) : fall;
        };
        Grown best = current;
        std::uint64_t evaluations = 1;
        for (const std::optional<Grown>& trial : outcomes) {
            evaluations += trial->evaluations;
        }
        if (!outcomes.empty()) {
            Grown winner =
                climbed((*std::ranges::max_element(outcomes, {}, merit))->model,
                        std::min(winner_evaluations, budget - evaluations), winner_gain, pulse);
            evaluations += winner.evaluations;
            if (winner.bic < current.bic ||
                (forced && stream_count(winner.model) > stream_count(current.model))) {
                best = std::move(winner);
            }
        }
        best.evaluations = evaluations;
        return best;
    }

    Evaluator evaluator_;
    std::uint64_t seed_;
    std::size_t max_free_;
    std::optional<std::size_t> streams_;
    Lazy<PeakFinder> finder_;
};

}  // namespace

StrategyRound growth_strategy(const Evaluator& evaluator, const FitSettings& settings) {
    if (settings.strategy != Strategy::grow) {
        throw InputError("a survey's strategy is grow or local, not " +
                         std::string(name_of(settings.strategy)));
    }
    return std::bind_front(&Growth::round, std::make_shared<const Growth>(evaluator, settings));
}

}  // namespace mws::survey
