#include "separation/fit/figures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>

#include "separation/analysis/halo_figures.hpp"
#include "separation/analysis/jacobian.hpp"
#include "separation/analysis/reporting.hpp"
#include "separation/fit/check.hpp"
#include "separation/fit/survey/fit.hpp"
#include "separation/likelihood/star_counts.hpp"
#include "separation/model/parameters.hpp"

namespace mws {
namespace {

constexpr double missing = std::numeric_limits<double>::quiet_NaN();

std::vector<Vector> covariance_in(const FitReport& report) {
    std::vector<Vector> covariance = report.covariance;
    for (std::size_t row = 0; row < covariance.size(); ++row) {
        if (report.status[row] == ParameterStatus::unconstrained ||
            (report.status[row] == ParameterStatus::on_bound && std::isnan(covariance[row][row]))) {
            covariance[row][row] = std::numeric_limits<double>::infinity();
        }
    }
    return covariance;
}

std::size_t fitted_in(const FitReport& report) {
    return report.status.size() - std::ranges::count(report.status, ParameterStatus::fixed);
}

void warn_of_other_likelihood(const FitReport& report, double found, const Warn& warn) {
    if (!(std::abs(found - report.search_likelihood) <= leeway_of(report))) {
        warn(
            fmt::format("the fit reports {:.9f}, but its values score {:.9f} here; are the model, "
                        "the clumps, the stars and the flags those of the fit?",
                        report.search_likelihood, found));
    }
}

std::size_t column_titled(std::string_view title) {
    return std::ranges::find(figure_columns, title, &FigureColumn::name) - figure_columns.begin();
}

FigureRow row_of(const survey::Component& component, double along,
                 std::span<const char* const> titles = {}, const Measured& figures = {}) {
    const Vector none(figure_columns.size(), missing);
    FigureRow row{component.name, component.kind->name, along, none, none};
    for (std::size_t at = 0; at < titles.size(); ++at) {
        row.values[column_titled(titles[at])] = figures.values[at];
        row.errors[column_titled(titles[at])] =
            std::isnan(figures.values[at]) ? missing : figures.errors[at];
    }
    return row;
}

constexpr std::array section_titles{
    "l",     "b",   "ra",   "dec",        "distance",     "x",     "y", "z",
    "theta", "phi", "fwhm", "fwhm_angle", "line_density", "across"};

/// Those figures at one place along a stream. `pole` is that of its own frame.
Vector section_figures(const survey::Centreline& centreline, double along, survey::Sun sun,
                       Vec3 pole) {
    const auto [place, sigma, stars] = centreline.at(along);
    const Vec3 tangent = centreline.tangent(along);
    const auto [l, b] = galactic_angles(place);
    const auto [ra, dec] =
        stripe_angles(survey::Frame{survey::Frame::Type::equatorial}.axes(), normalised(place));
    const auto [phi, rise] = galactic_angles(tangent);
    const auto [x, y, z] = place + sun.place();
    const double distance = length(place);
    const double fwhm = survey::fwhm_in_sigmas * sigma;
    return {l,
            b,
            ra,
            dec,
            distance,
            x,
            y,
            z,
            90 - rise,
            phi,
            fwhm,
            degrees(fwhm / distance),
            stars / length(tangent),
            degrees(std::asin(dot(place, pole) / distance))};
}

std::vector<FigureRow> stream_rows(const Estimate& estimate, const survey::Component& component,
                                   kernels::IndexRange own, std::size_t places) {
    const survey::Survey& model = estimate.evaluator.survey();
    const Vector vector = vector_of(model);
    const auto centreline_at = [&](const Vector& values) {
        return component.kind->centreline(std::span(values).subspan(own.first, own.end - own.first),
                                          component.stream_frame);
    };
    const survey::Centreline centreline = centreline_at(vector);
    const GalacticAngles given = component.stream_frame.pole;
    const Vec3 pole = component.kind->has_splines()
                          ? galactic_direction(given.l, given.b)
                          : normalised(cross(centreline.at(0).place, centreline.tangent(0)));
    Vector marks = places < 2 ? centreline.marks : Vector(places);
    for (std::size_t at = 0; places >= 2 && at < places; ++at) {
        marks[at] = std::lerp(centreline.span.min, centreline.span.max,
                              static_cast<double>(at) / static_cast<double>(places - 1));
    }
    std::vector<std::string> units;
    units.reserve(section_titles.size());
    for (const char* const title : section_titles) {
        units.emplace_back(figure_columns.at(column_titled(title)).unit);
    }
    std::vector<FigureRow> rows;
    for (const double along : marks) {
        const auto figures = [&](const Vector& values) {
            return section_figures(centreline_at(values), along, model.sun(), pole);
        };
        rows.push_back(row_of(component, along, section_titles,
                              {figures(vector), errors_of(jacobian_of(figures, units, vector,
                                                                      estimate.covariance, own),
                                                          estimate.covariance)}));
    }
    return rows;
}

}  // namespace

Evaluator fitted_evaluator(const Evaluator& evaluator, std::span<const Star> stars,
                           const FitReport& report, const Warn& warn) {
    const Model model = with_streams(evaluator.model(), streams_in(report));
    if (report.survey || parameter_names(model) != report.names) {
        throw InputError("the fit has other parameters than the model");
    }
    Evaluator sized = model == evaluator.model()
                          ? evaluator
                          : Evaluator(model, stars, {.cpu = evaluator.settings().cpu});
    warn_of_other_likelihood(report, sized.evaluate(report.vector, {false}).search_likelihood,
                             warn);
    return sized;
}

Estimate estimate_of(const Evaluator& evaluator, std::span<const Star> stars,
                     const FitReport& report, const Warn& warn) {
    const Evaluator sized = fitted_evaluator(evaluator, stars, report, warn);
    Estimate made{as_survey(sized, stars, report.vector), {}, fitted_in(report) + 1};
    const ParameterTable table = parameter_table(made.evaluator.survey());
    const std::vector<Vector> own = covariance_in(report);
    const std::vector<Vector> derivatives = jacobian_of(
        [&](const Vector& vector) { return vector_of(as_survey(sized, vector, stars.size())); },
        column(table, &Parameter::unit), report.vector, own, {0, report.vector.size()});
    // A workunit's fit takes N as given, so its Poisson error, 1 / sqrt(N), is added here.
    const auto scale_noise = [&](std::size_t row) {
        return table[row].name.ends_with("ln_density") ? 1 / std::sqrt(stars.size()) : 0;
    };
    made.covariance.assign(table.size(), Vector(table.size()));
    for (std::size_t row = 0; row < table.size(); ++row) {
        for (std::size_t other = 0; other < table.size(); ++other) {
            made.covariance[row][other] =
                (row == other ? strict_variance_of(derivatives[row], own)
                              : product(derivatives[row], own, derivatives[other])) +
                scale_noise(row) * scale_noise(other);
        }
    }
    return made;
}

Estimate estimate_of(const survey::Evaluator& evaluator, const FitReport& report,
                     const Warn& warn) {
    const survey::Evaluator fitted =
        evaluator.with_model(fitted_survey(evaluator.survey(), report));
    warn_of_other_likelihood(report, fitted.evaluate(report.vector).search_likelihood, warn);
    return {fitted, covariance_in(report), fitted_in(report)};
}

std::vector<FigureRow> figures_of(const Estimate& estimate, std::size_t places, Interval radii) {
    if (!(limits::radii.holds(radii.min) && limits::radii.holds(radii.max) && radii.width() > 0)) {
        throw InputError(
            fmt::format("the radii are {} and {}; they must ascend, within {} to {} kpc", radii.min,
                        radii.max, limits::radii.min, limits::radii.max));
    }
    const survey::Survey& model = estimate.evaluator.survey();
    if (estimate.covariance.size() != vector_of(model).size()) {
        throw InputError("results need a fit, for its covariance");
    }
    const survey::RateModel rate_model = estimate.evaluator.rate_model();
    std::vector<survey::Tallies> tallies = tally(rate_model, estimate.evaluator.cpu());
    if (has_clumps(model.clumps)) {
        estimate.evaluator.with_clump_term(
            [&](const survey::ClumpTerm& term) { apply_clumps(term, tallies); });
    }
    std::vector<FigureRow> all;
    for (std::size_t at = 0; const survey::Component& component : model.components) {
        std::vector<FigureRow> rows{row_of(component, missing)};
        if (component.kind->centreline) {
            rows = stream_rows(estimate, component, rate_model.values_of(at), places);
        } else if (component.kind->halo) {
            rows = {
                row_of(component, missing, halo_figure_titles, halo_figures(estimate, at, radii))};
        }
        const auto& [seen, corrected] = tallies[at++];
        const auto enter = [&](std::size_t column, const auto& count) {
            rows[0].values[column] = count.stars;
            rows[0].errors[column] =
                std::sqrt(variance_of(count.derivatives, estimate.covariance) + count.variance);
        };
        enter(column_titled("stars_seen"), seen);
        enter(column_titled("stars_corrected"), corrected);
        std::ranges::move(rows, std::back_inserter(all));
    }
    return all;
}

}  // namespace mws
