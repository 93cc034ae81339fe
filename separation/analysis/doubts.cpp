#include "separation/analysis/doubts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "separation/fit/check.hpp"
#include "separation/likelihood/catalogue.hpp"
#include "separation/model/selection/luminosity_function.hpp"
#include "separation/model/sky/region.hpp"
#include "separation/model/survey/kind.hpp"

namespace mws {
namespace {

constexpr double poor_fit = 0.01;

// In degrees.
/// Of an axis from the stripe's plane.
constexpr double in_plane = 10;
/// A track whose FWHM exceeds this many degrees is really background.
constexpr double widest_track = 30;

double far_edge(const survey::Survey& model) {
    double edge = 0;
    for (const survey::Field& field : model.fields) {
        edge = std::max(edge,
                        survey::LuminosityFunction(field.tracer).distance_at(field.magnitudes.max));
    }
    return edge;
}

void warn_of_shape(const std::string& name, const survey::Centreline& centreline, double edge,
                   std::optional<Vec3> pole, std::vector<std::string>& warnings) {
    const bool curved = centreline.marks.size() > 1;
    const auto is_wide = [&](double along) {
        const auto [place, sigma, stars] = centreline.at(along);
        const double fwhm = survey::fwhm_in_sigmas * sigma;
        return fwhm > (curved ? radians(widest_track) * length(place) : edge / 2);
    };
    if (2 * std::ranges::count_if(centreline.marks, is_wide) > std::ssize(centreline.marks)) {
        warnings.push_back(fmt::format(
            "{} is so wide that it is really background: it mends the halo or the disk", name));
    } else if (pole && !curved &&
               std::abs(dot(normalised(centreline.tangent(0)), *pole)) <
                   std::sin(radians(in_plane))) {
        warnings.push_back(fmt::format(
            "{} lies in the stripe's plane, so its place along its axis means little, and it may "
            "be no stream",
            name));
    }
}

bool is_observed(Vec3 place, const survey::Catalogue& catalogue) {
    return std::ranges::any_of(catalogue.populations(), [&](const survey::Population& own) {
        return own.sky.owner(normalised(place)).has_value();
    });
}

}  // namespace

void add_doubts(FitReport& report, const survey::Evaluator& fitted, std::size_t count) {
    const survey::Survey& model = fitted.survey();
    const double edge = far_edge(model);
    for (const survey::Component& component : model.components) {
        if (component.kind->centreline) {
            const survey::Centreline centreline =
                component.kind->centreline(values_of(component), component.stream_frame);
            warn_of_shape(component.name, centreline, edge, stripe_pole(model), report.warnings);
            if (report.survey && centreline.marks.size() == 1 &&
                !is_observed(centreline.at(0).place, fitted.catalogue())) {
                report.warnings.push_back(
                    fmt::format("{} is centred outside the footprint, so its place is not where "
                                "its stars were seen",
                                component.name));
            }
        }
    }
    report.goodness = check(fitted, {.fitted = count}).goodness;
}

bool is_poor(const Goodness& goodness) { return goodness.p_value < poor_fit; }

void warn_of_poor_fit(FitReport& report) {
    const bool clumpy = report.survey && has_clumps(report.survey->clumps);
    if (is_poor(report.goodness.value())) {
        report.warnings.push_back(fmt::format(
            "the model does not explain the stars' counts (p < {}), {}; `check` shows where",
            poor_fit,
            clumpy          ? "even with its clumps"
            : report.clumps ? "so the errors are widened to allow for clumps"
                            : "so the errors are too small"));
    }
}

}  // namespace mws
