#include "separation/fit/assessment.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <initializer_list>

#include "separation/fit/errors.hpp"
#include "separation/fit/footprint.hpp"

namespace mws {
namespace {

/// Rounded positions put a few stars of any catalogue just outside.
constexpr double tolerated_uncovered_share = 0.001;

std::vector<double> star_counts(const Evaluator& evaluator, const Vector& vector,
                                const Result& result) {
    const std::vector<double> memberships = evaluator.memberships(vector, result);
    std::vector<double> counts(result.integrals.size(), 0);
    for (std::size_t index = 0; index < memberships.size(); ++index) {
        counts[index % counts.size()] += memberships[index];
    }
    return counts;
}

void add_parameter_warnings(const Objective& objective, FitReport& report) {
    for (std::size_t index = 0; index < report.vector.size(); ++index) {
        if (report.status[index] == ParameterStatus::on_bound) {
            report.warnings.push_back(fmt::format("{} is on its bound, {:.6g}, and has no error",
                                                  report.names[index], report.vector[index]));
        } else if (report.status[index] == ParameterStatus::unconstrained) {
            const Bound& bound = objective.bounds()[index];
            report.warnings.push_back(fmt::format(
                "{} is unconstrained: the stars do not confine it between {:.6g} and {:.6g}",
                report.names[index], bound.min, bound.max));
        }
    }
}

void add_stream_warnings(const Objective& objective, const Result& result, FitReport& report) {
    const double far_edge = distance_at(objective.model().areas.front().magnitude.max);
    const std::vector<double> visible = objective.visibilities(report.vector, result);
    for (std::size_t stream = 0; stream < visible.size(); ++stream) {
        if (visible[stream] < visibility::doubtful) {
            report.warnings.push_back(
                fmt::format("stream {} lies largely inside a cut: {:.0f}% of it is seen",
                            stream + 1, 100 * visible[stream]));
        }
        const std::size_t sigma = stream_offset(stream) + slot::sigma;
        const double r = report.status[sigma] == ParameterStatus::on_bound
                             ? far_edge
                             : std::min(far_edge, report.vector[stream_offset(stream) + slot::r]);
        if (std::abs(report.vector[sigma]) < 1.001 * resolved_sigma(objective.model(), r)) {
            report.warnings.push_back(fmt::format(
                "stream {} is too narrow for the grid; give the area more steps", stream + 1));
        }
    }
}

}  // namespace

void warn_of_uncovered_stars(const Model& model, std::span<const Star> stars, const Warn& warn) {
    const Footprint footprint(model);
    const auto uncovered =
        std::ranges::count_if(stars, [&](const Star& star) { return !footprint.covers(star); });
    if (static_cast<double>(uncovered) >
        tolerated_uncovered_share * static_cast<double>(stars.size())) {
        warn(fmt::format(
            "{} of the {} stars lie outside the area or inside a cut, which biases the fit",
            uncovered, stars.size()));
    }
}

std::string workunit_digest(const Objective& objective, std::span<const Star> stars) {
    // FNV-1a over single-precision values, so that hosts whose libm differ in a default bound's
    // last digit agree.
    std::uint64_t digest = 0xcbf29ce484222325;
    const auto add = [&](auto... values) {
        for (const float value : {static_cast<float>(values)...}) {
            digest = (digest ^ std::bit_cast<std::uint32_t>(value)) * 0x100000001b3;
        }
    };
    const Model& model = objective.model();
    const Background& background = model.background;
    const bool classic = model.generation == Generation::classic;
    add(classic, model.modfit, model.newbg, model.wedge, model.convolve);
    add(classic ? background.weight : 0, background.inner, background.outer, background.a,
        background.b, background.c);
    for (const Area& area : model.areas) {
        for (const Range& range : {area.magnitude, area.mu, area.nu}) {
            add(range.min, range.max, range.steps);
        }
    }
    for (const Bound& bound : objective.bounds()) {
        add(bound.min, bound.max);
    }
    for (const Star& star : stars) {
        add(star.l, star.b, star.r);
    }
    return fmt::format("{:016x}", digest);
}

FitReport assess(const Objective& objective, const Vector& optimum, Supervisor& supervisor) {
    const Evaluator& evaluator = objective.evaluator();
    FitReport report;
    report.star_count = evaluator.star_count();
    report.wedge = objective.model().wedge;
    report.names = parameter_names(objective.model());
    report.vector = canonical(optimum, objective.bounds());

    const Result result = evaluator.evaluate(report.vector, {.component_likelihoods = false});
    report.star_counts = star_counts(evaluator, report.vector, result);
    report.search_likelihood = result.search_likelihood;
    report.log_likelihood = result.search_likelihood * objective.log_scale();
    report.bic = static_cast<double>(objective.free_values().size()) *
                     std::log(static_cast<double>(report.star_count)) -
                 2 * report.log_likelihood;

    Uncertainty uncertainty = uncertainty_at(objective, report.vector, supervisor);
    report.status = std::move(uncertainty.status);
    report.covariance = std::move(uncertainty.covariance);
    for (std::size_t index = 0; index < report.vector.size(); ++index) {
        report.errors.push_back(std::sqrt(report.covariance[index][index]));
    }
    add_parameter_warnings(objective, report);
    add_stream_warnings(objective, result, report);
    return report;
}

}  // namespace mws
