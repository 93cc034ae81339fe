#include "separation/analysis/survey_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "separation/analysis/doubts.hpp"
#include "separation/fit/survey/fit.hpp"
#include "separation/likelihood/catalogue.hpp"

namespace mws::survey {
namespace {

/// In ln L. Most of such an error is the same for nearby vectors.
double tolerable_error(std::size_t stars) {
    return 2 + 0.003 * std::sqrt(static_cast<double>(stars));
}
/// A report's vector is no optimum if so few evaluations gain so much.
constexpr std::uint64_t test_evaluations = 6;
constexpr double test_gain = 3;

ComponentOutline outline_of(const Component& component) {
    const auto& [pole, origin, knots, smoothness] = component.stream_frame;
    ComponentOutline outline{component.name, component.kind->name};
    return knots.empty() ? outline
                         : ComponentOutline{outline.name,         outline.kind, {pole.l, pole.b},
                                            {origin.l, origin.b}, knots,        smoothness};
}

Component added_component(const ComponentOutline& outline) {
    if (outline.kind != "cloud" && outline.kind != "track") {
        throw InputError("it has a kind of component that no search adds");
    }
    Component component{outline.name,
                        kind_named(outline.kind),
                        {{outline.pole[0], outline.pole[1]},
                         {outline.origin[0], outline.origin[1]},
                         outline.knots,
                         outline.smoothness}};
    for (const Quantity& quantity : component.kind->quantities) {
        for (std::size_t at = 0; at < quantity.size(component.stream_frame); ++at) {
            if (component.values.size() == outline.bounds.size()) {
                throw InputError("an added component has too few bounds");
            }
            const Interval& bounds = outline.bounds[component.values.size()];
            component.values.push_back(quantity.scale == Quantity::Scale::angle
                                           ? Value{}
                                           : Value{0, bounds.min, bounds.max});
        }
    }
    return component;
}

void add_field(Digest& add, const Field& field) {
    const auto& [turnoff, absolute_magnitude, spread] = field.tracer;
    add(turnoff.has_value(), absolute_magnitude, spread, field.magnitudes.min, field.magnitudes.max,
        field.faint_width.value_or(0));
    for (const auto [magnitude, share] : field.completeness) {
        add(magnitude, share);
    }
    const auto& [frame, boxes, cuts, nside, nested, pixels, pixel_file] = field.footprint;
    add(static_cast<int>(frame.type), frame.stripe, frame.pole.l, frame.pole.b, frame.origin.l,
        frame.origin.b, boxes.size(), nside, nested);
    for (const auto* list : {&boxes, &cuts}) {
        for (const auto& [longitude, latitude] : *list) {
            add(longitude.min, longitude.max, latitude.min, latitude.max);
        }
    }
    for (std::size_t at = 0; pixels && at < pixels->size(); ++at) {
        add((*pixels)[at] >> 16U, (*pixels)[at] & 0xffffU);
    }
}

}  // namespace

std::string digest_of(const Evaluator& evaluator) {
    const Survey& survey = evaluator.survey();
    Digest add;
    add(survey.sun_distance);
    for (const Field& field : survey.fields) {
        add_field(add, field);
    }
    for (const Component& component : survey.components) {
        const auto& [pole, origin, knots, smoothness] = component.stream_frame;
        add(pole.l, pole.b, origin.l, origin.b, smoothness);
        std::ranges::for_each(knots, std::ref(add));
        std::ranges::for_each(component.kind->name, std::ref(add));
    }
    for (const Parameter& row : parameter_table(survey)) {
        const Prior prior = row.prior.value_or(Prior{0, 0});
        add(row.free ? 0 : row.value, row.wraps ? 0 : row.bound.min, row.wraps ? 0 : row.bound.max,
            row.free, prior.mean, prior.sigma);
    }
    std::ranges::for_each(evaluator.catalogue().star_prints(), std::ref(add));
    return add.text();
}

SurveyOutline outline_of(const Survey& model, std::size_t given) {
    const ParameterTable table = parameter_table(model);
    SurveyOutline outline{model.sun_distance, {}, column(table, &Parameter::unit)};
    for (const Component& component : model.components) {
        outline.components.push_back(outline_of(component));
        for (const Parameter& row : table) {
            if (outline.components.size() > given && row.component == component.name) {
                outline.components.back().bounds.push_back(row.bound);
            }
        }
    }
    return outline;
}

Survey model_from(const Survey& start, const SurveyOutline& outline, const Vector& vector) {
    Survey model = start;
    for (std::size_t at = 0; at < std::max(start.components.size(), outline.components.size());
         ++at) {
        if (at >= start.components.size()) {
            model.components.push_back(added_component(outline.components[at]));
        } else if (at >= outline.components.size() ||
                   outline.components[at] != outline_of(start.components[at])) {
            throw InputError("it is a fit of a survey with other components");
        }
    }
    model = with_vector(std::move(model), vector);
    if (const Fault fault = survey_fault(model)) {
        throw InputError(*fault);
    }
    return model;
}

Survey fitted_survey(const Survey& start, const FitReport& report) {
    if (!report.survey) {
        throw InputError("it is a fit of a workunit, not of a survey");
    }
    Survey pinned = with_pinned_bounds(
        report.comparison.empty() ? start : with_first_streams(start, streams_in(report)));
    // The fit may have freed what the file does not have.
    for (const std::string& name : report.names) {
        if ((name.ends_with(".calibration") || name.ends_with(".faint_limit")) &&
            std::ranges::count(parameter_table(pinned), name, &Parameter::name) == 0) {
            set_free(pinned, name, true);
        }
    }
    return model_from(with_pinned_bounds(pinned), *report.survey, report.vector);
}

Survey start_of_fit(const Survey& survey, const Warn& warn) {
    Survey start = with_pinned_bounds(survey);
    const auto is_loose = [](const Value& value) {
        return !value.fixed && !value.prior && value.min != value.max;
    };
    bool degenerate = std::ranges::all_of(start.fields, [&](const Field& field) {
        return field.calibration && is_loose(*field.calibration);
    });
    for_each_value(start, [&](auto&, const Quantity& quantity, auto, const Value& value) {
        degenerate &= quantity.name != "ln_density" || is_loose(value);
    });
    if (degenerate) {
        start.fields[0].calibration->fixed = true;
        warn(fmt::format(
            "{}.calibration is held, since the densities and the calibrations share one scale",
            start.fields[0].name));
    }
    return start;
}

FitReport report_on(const Evaluator& evaluator, const Survey& model, Optimum optimum,
                    const Pulse& pulse) {
    std::vector<std::string> warnings;
    const Warn warn = [&](const std::string& warning) { warnings.push_back(warning); };
    start_of_fit(evaluator.survey(), warn);
    const Evaluator fitted = evaluator.with_model(model);
    fitted.warn_of_misfit(warn);
    optimum.vector = vector_of(model);
    const Result result = fitted.evaluate(optimum.vector);
    const Posterior posterior(fitted, false, [] {});
    optimum.uncertainty =
        uncertainty_at(posterior.problem(), optimum.vector, pulse, Curvature::information);

    const std::vector<Vector> others = std::move(optimum.others);
    FitReport report = mws::report_on(std::move(optimum), posterior.problem(), fitted.star_count(),
                                      result.search_likelihood, warnings);
    report.workunit = digest_of(evaluator);
    report.survey = outline_of(model, evaluator.survey().components.size());
    for (const double share : result.likelihoods) {
        report.star_counts.push_back(share * static_cast<double>(report.star_count));
    }
    report.lattice_error = std::numeric_limits<double>::quiet_NaN();
    if (!unless_halted([&] {
            const Result direct = fitted.watched(pulse).evaluate(report.vector, Quadrature::full);
            report.lattice_error =
                (result.search_likelihood - direct.search_likelihood) * fitted.log_scale();
            const auto log_likelihood = [&](const Vector& vector) {
                return fitted.watched(pulse).evaluate(vector).search_likelihood *
                       fitted.log_scale();
            };
            add_rivals(report, others, log_likelihood, stripe_pole(model));
            add_doubts(report, fitted.watched(pulse), free_count(model));
        })) {
        report.warnings.emplace_back(
            "the time limit left no time to check the fit against the stars");
    } else if (std::abs(report.lattice_error) > tolerable_error(report.star_count)) {
        report.warnings.push_back(
            fmt::format("the lattice's ln L is {:.3g} from that of the stars themselves, so the "
                        "fit is in doubt",
                        report.lattice_error));
    }
    return report;
}

FitReport rescore(const Evaluator& evaluator, const FitReport& claimed, std::size_t max_free,
                  const std::function<void()>& poll) {
    const Pulse pulse = supervised(poll ? poll : [] {});
    if (!claimed.survey || claimed.workunit != digest_of(evaluator)) {
        throw InputError("it is a fit of other stars, another model or other bounds");
    }
    const Survey start = start_of_fit(evaluator.survey(), [](const std::string&) {});
    const Survey model = model_from(start, *claimed.survey, claimed.vector);
    const ParameterTable table = parameter_table(model);
    if (claimed.names != column(table, &Parameter::name) ||
        free_count(model) > std::max(max_free, free_count(start))) {
        throw InputError(fmt::format(
            "its values are not those of its components, or more than {} are free", max_free));
    }
    for (const Parameter& row : parameter_table(start)) {
        if (!row.free) {
            expect_near(row.name, table[row_named(table, row.name)].value, row.value, 0);
        }
    }
    if (const Fault fault = evaluator.with_model(model).unresolved(claimed.vector);
        fault && !evaluator.unresolved(vector_of(start))) {
        throw InputError(*fault);
    }
    const Climbed found = standing(evaluator, model);
    expect_near("search_likelihood", claimed.search_likelihood,
                found.log_likelihood / evaluator.log_scale(), likelihood_leeway);
    check_history(claimed);

    const bool settled = std::ranges::count(claimed.warnings, unsettled_warning) == 0;
    FitReport report = report_on(evaluator, model,
                                 {{},
                                  settled,
                                  {},
                                  claimed.ending,
                                  claimed.evaluations,
                                  claimed.seconds,
                                  claimed.history,
                                  claimed_rivals(claimed)},
                                 pulse);
    report.strategy = name_of(strategy_named(claimed.strategy));
    report.seed = claimed.seed;
    check_figures(claimed, report, evaluator.log_scale());
    if (std::abs(report.lattice_error) > 10 * tolerable_error(report.star_count)) {
        throw InputError("its likelihood is not that of the stars themselves");
    }
    if (settled && climb(evaluator, model, test_evaluations, test_gain, pulse).log_likelihood >
                       found.log_likelihood + test_gain) {
        throw InputError("its vector is no optimum, as after such a search it would be");
    }
    return report;
}

}  // namespace mws::survey
