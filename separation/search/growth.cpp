#include "separation/search/growth.hpp"

#include <algorithm>
#include <numeric>

namespace mws::survey {
namespace {

/// It must not depend on the number of threads, or the result would.
constexpr std::size_t trials = 6;
constexpr std::uint64_t trial_evaluations = 24;
constexpr std::uint64_t winner_evaluations = 100;
/// In ln L, the least gains of their polishes.
constexpr double trial_gain = 1;
constexpr double winner_gain = 0.5;
/// A peak's height alone must gain this share of what a component costs in the BIC.
constexpr double least_promise = 0.3;

std::string unused_name(const Survey& model, const std::string& kind) {
    for (int number = 1;; ++number) {
        std::string name = kind + std::to_string(number);
        if (std::ranges::count(model.components, name, &Component::name) +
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

/// Nothing if there is no room, even without the added components. `shares` are by component.
std::optional<Survey> proposed(const GrowthRound& round, Survey model, Vector shares,
                               std::span<const PeakFinder::Peak> peaks, std::size_t trial) {
    Random random(round.seed, round.number, trial);
    const auto room = [&] {
        return model.components.size() == limits::components || stream_count(model) == round.streams
                   ? 0
                   : std::min(round.max_free - std::min(round.max_free, free_count(model)),
                              limits::survey_values - vector_of(model).size());
    };
    const bool as_track = trial % 2 == 1 || room() == least_track_values;
    if (room() < least_track_values) {
        if (model.components.size() == round.given) {
            return {};
        }
        std::vector<std::size_t> added(model.components.size() - round.given);
        std::iota(added.begin(), added.end(), round.given);
        std::ranges::stable_sort(added, {},
                                 [&](std::size_t component) { return shares[component]; });
        model.components.erase(
            model.components.begin() +
            static_cast<std::ptrdiff_t>(added[early_among(added.size(), random)]));
    }
    const PeakFinder::Peak& peak =
        peaks[trial < 2 ? random.below(std::min<std::size_t>(2, peaks.size()))
                        : early_among(peaks.size(), random)];
    if (room() < least_track_values) {
        return {};
    }
    Component component = as_track || room() < cloud_values ? track_through(peak, room(), random)
                                                            : cloud_at(peak, random);
    component.name = unused_name(model, component.kind->name);
    model.components.push_back(std::move(component));
    return with_pinned_bounds(std::move(model));
}

}  // namespace

bool affords_round(std::uint64_t budget) { return budget >= 2 * (trials + 1); }

Climbed grow_once(const GrowthRound& round, const Climbed& current) {
    const Evaluator standing = round.evaluator.with_model(current.model).watched(round.pulse);
    const std::vector<PeakFinder::Peak> peaks = round.finder.peaks(standing);
    const Vector shares = standing.evaluate(vector_of(current.model)).likelihoods;
    const std::uint64_t each = std::min(trial_evaluations, round.budget / (trials + 1));

    const double price = bic_of(0, least_track_values, standing.star_count()) / 2;
    const bool forced = stream_count(current.model) < round.streams;
    const bool promising =
        !peaks.empty() && (forced || peaks[0].match.gain() > least_promise * price);
    std::vector<std::optional<Climbed>> outcomes(promising ? trials : 0);
    standing.cpu().for_each(outcomes.size(), [&](std::size_t trial) {
        if (std::optional<Survey> model = proposed(round, current.model, shares, peaks, trial)) {
            outcomes[trial] =
                climb(round.evaluator, std::move(*model), each, trial_gain, round.pulse);
        }
    });
    round.pulse();
    std::erase(outcomes, std::nullopt);

    // The values are limited, so a gain counts for each one that it takes.
    const auto merit = [&](const std::optional<Climbed>& trial) {
        const double added = static_cast<double>(free_count(trial->model)) -
                             static_cast<double>(free_count(current.model));
        const double fall = current.bic - trial->bic;
        return fall > 0 ? fall / std::max<double>(added, cloud_values) : fall;
    };
    Climbed best = current;
    std::uint64_t evaluations = 1;
    for (const std::optional<Climbed>& trial : outcomes) {
        evaluations += trial->evaluations;
    }
    if (!outcomes.empty()) {
        Climbed winner = climb(
            round.evaluator, (*std::ranges::max_element(outcomes, {}, merit))->model,
            std::min(winner_evaluations, round.budget - evaluations), winner_gain, round.pulse);
        evaluations += winner.evaluations;
        if (winner.bic < current.bic ||
            (forced && stream_count(winner.model) > stream_count(current.model))) {
            best = std::move(winner);
        }
    }
    best.evaluations = evaluations;
    return best;
}

}  // namespace mws::survey
