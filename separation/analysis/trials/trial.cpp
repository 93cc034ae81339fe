#include "separation/analysis/trials/trial.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "common/random.hpp"
#include "separation/fit/survey/fit.hpp"
#include "separation/fit/survey/mock.hpp"
#include "separation/likelihood/catalogue.hpp"
#include "separation/model/parameters/values.hpp"
#include "separation/search/shapes.hpp"

namespace mws {
namespace {

/// Of what the true model would give a stream of its own stars. A component that takes the first
/// stands for that stream, and if all such take the second, they have found it.
constexpr double caused_share = 0.1;
constexpr double found_share = 1.0 / 3;
/// In stars. Any component nearby would take more than a fainter stream is due.
constexpr double least_due = 5;

double drawn_from(Interval range, Random& random) {
    return range.min * std::pow(range.max / range.min, random.uniform());
}

Vec3 any_direction(Random& random) {
    return normalised({random.normal(), random.normal(), random.normal()});
}

/// Evenly over the first tracer's sky, by its samples.
Vec3 observed_direction(const survey::Catalogue& catalogue, Random& random) {
    const auto& samples = catalogue.populations().front().sampling.samples;
    double left = 0;
    for (const survey::Spot& sample : samples) {
        left += sample.area;
    }
    left *= random.uniform();
    for (const survey::Spot& sample : samples) {
        left -= sample.area;
        if (left < 0) {
            return sample.direction;
        }
    }
    return samples.back().direction;
}

/// By the true component that made them and then by the evaluator's, the sum of the probabilities
/// of the mock's stars.
std::vector<Vector> claims_on(const survey::Mock& mock, std::size_t sources,
                              const survey::Evaluator& evaluator) {
    const std::size_t components = evaluator.survey().components.size();
    std::vector<Vector> sums(sources, Vector(components));
    auto star = evaluator.kept().begin();
    evaluator.stream_memberships(vector_of(evaluator.survey()), [&](std::span<const double> rows) {
        for (; !rows.empty(); rows = rows.subspan(components)) {
            Vector& own = sums[mock.components[*star++]];
            std::ranges::transform(own, rows, own.begin(), std::plus{});
        }
    });
    return sums;
}

/// It goes by the stars and not by the names, since one of the model's own streams may move onto
/// the injected one, and a new one take its place. Both evaluators have the mock's stars, and begin
/// with the model's `own` components.
void count_discoveries(const survey::Mock& mock, const survey::Evaluator& drawn,
                       const survey::Evaluator& fitted, std::size_t own, const Vector& significance,
                       Trial& trial) {
    const std::vector<survey::Component>& sources = drawn.survey().components;
    const std::vector<Vector> due = claims_on(mock, sources.size(), drawn);
    const std::vector<Vector> claims = claims_on(mock, sources.size(), fitted);
    double taken = 0;
    for (std::size_t at = 0; at < significance.size(); ++at) {
        const auto share_of = [&](std::size_t source) {
            const bool stayed = at < own && claims[at][at] >= claims[source][at];
            return stayed ? 0 : claims[source][at] / std::max(due[source][source], least_due);
        };
        bool caused = at < own;
        for (std::size_t source = 0; source < sources.size(); ++source) {
            caused |= sources[source].kind->centreline && share_of(source) > caused_share;
        }
        if (!caused) {
            trial.invented += 1;
            trial.invented_significance = std::fmax(trial.invented_significance, significance[at]);
        } else if (sources.size() > own && fitted.survey().components[at].kind->centreline &&
                   share_of(own) > caused_share) {
            taken += share_of(own);
            trial.found_significance = std::fmax(trial.found_significance, significance[at]);
        }
    }
    trial.found = taken > found_share ? 1 : 0;
}

void count_tried(const SearchState& state, Trial& trial) {
    trial.tried = static_cast<double>(state.tried.size());
    // Later changes depend on the rounding of those before them.
    const Vector first = state.tried.empty() ? Vector() : state.tried.front();
    trial.trace = std::transform_reduce(first.begin(), first.end(), 0.0, std::plus{},
                                        [](double number) { return std::abs(number); });
}

void count_coverage(const ParameterTable& truth, const FitReport& report, Trial& trial) {
    for (const Parameter& row : truth) {
        const auto at = std::ranges::find(report.names, row.name) - report.names.begin();
        if (report.status.at(at) == ParameterStatus::fitted) {
            const double miss = report.vector[at] - row.value;
            const double errors =
                std::abs(row.period > 0 ? std::remainder(miss, row.period) : miss) /
                report.errors[at];
            trial.values += 1;
            trial.within_one += errors <= 1 ? 1 : 0;
            trial.within_two += errors <= 2 ? 1 : 0;
        }
    }
}

}  // namespace

TrialRunner::TrialRunner(survey::Evaluator fitted, const FitReport& report,
                         std::optional<Injection> injection)
    : fitted_(std::move(fitted)), truth_(fitted_.survey()), injection_(injection) {
    if (!report.survey) {
        throw InputError("trials take a survey's fit, and this is a workunit's");
    }
    for_each_value(truth_, [&, at = 0U](auto&, auto&, auto, survey::Value& value) mutable {
        value.fixed = report.status.at(at++) == ParameterStatus::fixed;
    });
}

survey::Component TrialRunner::injected(Trial& trial, const Injection& injection) const {
    // The selection may have a hole at a place, which is then drawn again.
    constexpr int most_draws = 100;
    constexpr survey::Fineness finest{1e-3, 1e-3};
    Random random(trial.seed, 1);
    const bool is_stream = injection.kind == Injection::Kind::stream;
    trial.injected_stars = drawn_from(injection.stars, random);
    trial.width = drawn_from(injection.width, random);
    trial.length = is_stream ? drawn_from(injection.length, random) : 0;
    for (int draw = 0; draw < most_draws; ++draw) {
        trial.distance = drawn_from(injection.distance, random);
        const Vec3 middle = observed_direction(fitted_.catalogue(), random);
        const GalacticAngles place = galactic_angles(middle);
        trial.l = place.l;
        trial.b = place.b;
        const auto frame = frame_about(normalised(cross(middle, any_direction(random))), middle);
        // It is as deep as it is wide.
        survey::Course course{{}, radians(trial.width)};
        for (const double share : {-0.5, -0.25, 0.0, 0.25, 0.5}) {
            course.waypoints.push_back(
                {stripe_direction(frame, share * trial.length, 0), trial.distance, trial.width});
        }
        survey::Component made =
            (is_stream ? survey::track_along : survey::satellite_on)(course, finest);
        made.name = "injected-by-a-trial";
        made.ratios = truth_.components.front().ratios;
        survey::Survey model = without_clumps(truth_);
        model.components.push_back(made);
        const double seen = fitted_.with_model(model)
                                .evaluate(vector_of(model), Quadrature::fast)
                                .expected_stars.back();
        const std::size_t densities = is_stream ? made.stream_frame.knots.size() : 1;
        // This is about the number of its stars at a density of 1.
        const double whole = std::pow(radians(trial.width) * trial.distance, 3);
        if (seen > 0.01 * whole) {
            for (survey::Value& value : std::span(made.values).first(densities)) {
                value = {value.value + std::log(trial.injected_stars / seen)};
            }
            return made;
        }
    }
    throw InputError("the survey sees next to nothing at the distances of what is to be injected");
}

Trial TrialRunner::run(std::uint64_t seed, const EvaluatorSettings& settings,
                       const FitObserver& observer, const Pulse& pulse) const {
    Trial trial{seed};
    survey::Survey drawn = truth_;
    if (injection_) {
        drawn.components.push_back(injected(trial, *injection_));
    }
    const survey::Mock mock = draw_mock(drawn, {}, seed, *settings.cpu, [&](double) { pulse(); });
    std::optional<survey::Evaluator> evaluator;
    FitReport report;
    try {
        evaluator = survey::Evaluator(truth_, mock.stars, settings.cpu->watched(pulse))
                        .with_settings(settings);
        FitSettings search = survey::usual_settings();
        search.seed = seed;
        search.max_free += free_count(truth_);
        FitObserver tracing = observer;
        tracing.checkpoint = [&](const SearchState& state) { count_tried(state, trial); };
        report = survey::fit(*evaluator, search, tracing);
    } catch (const InputError&) {
        // Strong clumps now and then pass for a fault of the footprint.
        return trial;
    }
    trial.stars = static_cast<double>(report.star_count);
    count_coverage(parameter_table(truth_), report, trial);
    const std::size_t own = truth_.components.size();
    if (injection_ || report.significance.size() > own) {
        const survey::Evaluator watched = evaluator->watched(pulse);
        count_discoveries(mock, watched.with_model(drawn),
                          watched.with_model(fitted_survey(truth_, report)), own,
                          report.significance, trial);
    }
    return trial;
}

}  // namespace mws
