#include "separation/fit/survey/fit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "separation/analysis/comparison.hpp"
#include "separation/analysis/doubts.hpp"
#include "separation/analysis/survey_report.hpp"
#include "separation/search/clock.hpp"
#include "separation/search/growth.hpp"

namespace mws::survey {
namespace {

constexpr std::uint64_t longest_climb = 1500;
/// In ln L. A model is at an optimum if a whole polish gains less than the second.
constexpr double rough_gain = 0.5;
constexpr double final_gain = 0.03;

/// With all densities scaled to the number of stars, if they are free and far from it.
Survey scaled_to_the_stars(const Evaluator& evaluator, const Survey& model) {
    const Vector expected = evaluator.with_model(model).evaluate(vector_of(model)).integrals;
    const double shift = std::log(static_cast<double>(evaluator.star_count()) /
                                  std::accumulate(expected.begin(), expected.end(), 0.0));
    Survey scaled = model;
    bool possible = std::abs(shift) > 0.1;
    for_each_value(scaled, [&](auto&, const Quantity& quantity, auto, Value& value) {
        if (quantity.name == "ln_density") {
            value.value += shift;
            possible &= !value.fixed && value.value >= value.min && value.value <= value.max;
        }
    });
    return possible ? scaled : model;
}

Survey with_plain_angles(Survey model) {
    for_each_value(model, [](auto&, const Quantity& quantity, auto, Value& value) {
        if (quantity.scale == Quantity::Scale::angle && !value.min &&
            (value.value < -180 || value.value >= 360)) {
            value.value -= 360 * std::floor(value.value / 360);
        }
    });
    return model;
}

/// With that tube reflected in the stripe's plane. Nothing for another kind, or one that is held.
std::optional<Survey> mirrored(Survey model, std::size_t component, Vec3 pole) {
    std::vector<Value>& values = model.components[component].values;
    if (model.components[component].kind->name != "tube" ||
        std::ranges::any_of(std::array{1, 2, 4, 5}, [&](int at) { return values[at].fixed; })) {
        return {};
    }
    const auto reflect = [&](double& longitude, double& latitude) {
        const auto [l, b] =
            galactic_angles(reflected(galactic_direction(longitude, latitude), pole));
        longitude = l;
        latitude = b;
    };
    double rise = 90 - values[4].value;
    reflect(values[1].value, values[2].value);
    reflect(values[5].value, rise);
    values[4].value = 90 - rise;
    return survey_fault(model) ? std::nullopt : std::optional(model);
}

class Grower : SearchClock {
public:
    Grower(const Evaluator& evaluator, const FitSettings& settings, const FitObserver& observer,
           SearchState state)
        : SearchClock(settings, observer, std::move(state)),
          evaluator_(evaluator),
          given_(evaluator.survey().components.size()) {}

    FitReport run() {
        const Warn warn = observer_.warn ? observer_.warn : [](const std::string&) {};
        evaluator_.warn_of_misfit(warn);
        const Survey start = start_of_fit(evaluator_.survey(), warn);
        if (free_count(start) == 0) {
            throw InputError("every parameter is fixed, so there is nothing to fit");
        }
        best_ = standing(evaluator_,
                         state_.survey && !state_.population.empty()
                             ? model_from(start, *state_.survey, state_.population.front().vector)
                             : scaled_to_the_stars(evaluator_, start));
        if (settings_.strategy == Strategy::grow) {
            unless_halted([&] { grow(); });
        }
        const std::uint64_t left = evaluations_left(1);
        take(climb(evaluator_, best_.model, std::min(longest_climb, left), final_gain,
                   pulse_until(1)));
        const bool settled = best_.gain < final_gain;
        if (ending_ == Ending::converged && !settled && left <= longest_climb) {
            ending_ = Ending::evaluation_limit;
        }
        // Priors and the BIC may both prefer a lower likelihood than was once reached.
        for (Milestone& milestone : state_.history) {
            milestone.search_likelihood = std::min(milestone.search_likelihood,
                                                   best_.log_likelihood / evaluator_.log_scale());
        }
        FitReport report =
            report_on(evaluator_, with_plain_angles(best_.model),
                      {{}, settled, {}, {}, state_.evaluations, 0, state_.history, mirror_optima()},
                      finishing_pulse());
        report.ending = ending_;
        report.seconds = seconds();
        report.strategy = name_of(settings_.strategy);
        report.seed = settings_.seed;
        return report;
    }

private:
    std::vector<Vector> mirror_optima() {
        std::vector<Vector> others;
        const std::optional<Vec3> pole = stripe_pole(best_.model);
        for (std::size_t at = 0; pole && at < best_.model.components.size(); ++at) {
            const std::optional<Survey> twin = mirrored(best_.model, at, *pole);
            if (twin && ending_ != Ending::time_limit && ending_ != Ending::stopped &&
                evaluator_.with_model(*twin).evaluate(vector_of(*twin)).search_likelihood *
                        evaluator_.log_scale() >
                    best_.log_likelihood - twin_reach) {
                others.push_back(vector_of(
                    climb(evaluator_, *twin, twin_evaluations, final_gain, finishing_pulse())
                        .model));
            }
        }
        return others;
    }

    void take(Climbed climbed) {
        best_ = std::move(climbed);
        state_.evaluations += best_.evaluations;
        const double search_likelihood = best_.log_likelihood / evaluator_.log_scale();
        state_.population = {{vector_of(best_.model), search_likelihood}};
        state_.survey = outline_of(best_.model, given_);
        record(search_likelihood);
    }

    void grow() {
        const Pulse pulse = pulse_until(search_share);
        if (state_.rounds == 0) {
            take(climb(evaluator_, best_.model,
                       std::min(longest_climb, evaluations_left(search_share)), rough_gain, pulse));
            pulse();
            end_round(0);
        }
        const PeakFinder finder(evaluator_.watched(pulse));
        // Replacing a component is worth going on with only if it gains what a new one would cost.
        const double notable = bic_of(0, cloud_values, evaluator_.star_count());
        while (state_.rounds_without_gain < settings_.patience) {
            if (!affords_round(evaluations_left(search_share))) {
                ending_ = Ending::evaluation_limit;
                return;
            }
            const Climbed before = best_;
            take(grow_once(
                {evaluator_, finder, pulse, given_, settings_.max_free, settings_.seed,
                 state_.rounds, evaluations_left(search_share),
                 settings_.streams ? std::optional(settings_.streams->most) : std::nullopt},
                before));
            pulse();
            const bool gained = best_.model.components.size() > before.model.components.size() ||
                                best_.bic < before.bic - notable;
            end_round(gained ? 0 : state_.rounds_without_gain + 1);
        }
    }

    const Evaluator& evaluator_;
    std::size_t given_;
    Climbed best_;
};

}  // namespace

FitReport fit(const Evaluator& evaluator, const FitSettings& settings, const FitObserver& observer,
              const std::optional<SearchState>& resume) {
    if (settings.strategy != Strategy::grow && settings.strategy != Strategy::local) {
        throw InputError(fmt::format("a survey's strategy is grow or local, not {}",
                                     name_of(settings.strategy)));
    }
    const Evaluator started =
        settings.start ? evaluator.with_model(with_vector(evaluator.survey(), *settings.start))
                       : evaluator;
    if (!settings.streams) {
        return Grower(started, settings, observer, resume.value_or(SearchState{})).run();
    }
    const std::size_t given = stream_count(started.survey());
    if (settings.strategy == Strategy::local && settings.streams->most > given) {
        throw InputError(fmt::format("a local fit cannot add to the survey's {} streams", given));
    }
    const auto fit_one = [&](const FitSettings& own, const FitObserver& watching,
                             const std::optional<SearchState>& state, const FitReport* fewer) {
        SearchState start;
        if (fewer != nullptr && own.streams->most > given) {
            start = {.population = {{fewer->vector, fewer->search_likelihood}},
                     .survey = fewer->survey};
        }
        const Evaluator sized =
            started.with_model(with_first_streams(started.survey(), own.streams->most));
        return Grower(sized, own, watching, state.value_or(start)).run();
    };
    return compare_stream_counts(settings, observer, resume, fit_one);
}

}  // namespace mws::survey
