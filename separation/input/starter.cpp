#include "separation/input/starter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <iterator>
#include <utility>

#include "separation/input/coverage.hpp"
#include "separation/input/mask_file.hpp"
#include "separation/input/survey/survey_file.hpp"
#include "separation/model/parameters.hpp"
#include "separation/model/selection/luminosity_function.hpp"
#include "separation/model/sky/region.hpp"

namespace mws {
namespace {

/// The efficiency of turnoff stars is not known much past it.
constexpr double faintest_turnoff = 23.5;
constexpr std::size_t usual_streams = 3;
/// About that of the standard candles that halo catalogues have. A halo's fit hardly feels it.
constexpr double usual_distance_error = 0.05;

/// As tidy_range, with ends that are distances of four digits.
Interval tidy_distances(const survey::Tracer& tracer, Vector magnitudes) {
    const Interval tidy = survey::tidy_range(std::move(magnitudes));
    const auto rounded = [&](double magnitude) {
        const double distance =
            std::stod(fmt::format("{:.4g}", apparent_distance(tracer, magnitude)));
        return apparent_magnitude(tracer, distance);
    };
    return {rounded(tidy.min), rounded(tidy.max)};
}

/// Sets the field's footprint and magnitudes, and returns how many of the stars they hold.
std::size_t fit_footprint(survey::Field& field, std::span<const survey::ObservedStar> stars,
                          const std::string& name, const Pulse& pulse) {
    try {
        if (stars.size() < survey::fewest_covering_stars) {
            throw InputError(fmt::format("it has {} stars, and a footprint takes {} to show",
                                         stars.size(), survey::fewest_covering_stars));
        }
        Vector magnitudes(stars.size());
        std::ranges::transform(stars, magnitudes.begin(), &survey::ObservedStar::magnitude);
        field.magnitudes = field.in_distances ? tidy_distances(field.tracer, std::move(magnitudes))
                                              : survey::tidy_range(std::move(magnitudes));
        if (field.tracer.turnoff) {
            field.magnitudes.max = std::min(field.magnitudes.max, faintest_turnoff);
        }
        field.footprint = survey::footprint_of(stars, pulse);
        if (const Fault fault = field_fault(field)) {
            throw InputError(*fault);
        }
    } catch (const InputError& error) {
        throw InputError(fmt::format("{}: {}", name, error.what()));
    }
    const survey::Region region(field.footprint);
    return std::ranges::count_if(stars, [&](const survey::ObservedStar& star) {
        return field.magnitudes.holds(star.magnitude) &&
               region.offset(galactic_direction(star.l, star.b));
    });
}

std::string summary_of(const survey::Field& field, std::size_t inside, std::size_t all) {
    const survey::Footprint& sky = field.footprint;
    const bool stripe = sky.frame.stripe > 0;
    const bool equatorial = sky.frame.type == survey::Frame::Type::equatorial;
    const auto text_of = [&](const survey::Box& box) {
        return fmt::format("{} {} to {}, {} {} to {}",
                           stripe       ? "mu"
                           : equatorial ? "RA"
                                        : "l",
                           box.longitude.min, box.longitude.max,
                           stripe       ? "nu"
                           : equatorial ? "Dec"
                                        : "b",
                           box.latitude.min, box.latitude.max);
    };
    std::string text =
        sky.circles ? fmt::format("within {2} degrees of l {0}, b {1}", sky.circles->cells[0],
                                  sky.circles->cells[1], sky.circles->cells[2])
        : sky.nside > 0
            ? fmt::format("{} HEALPix pixels of nside {}", sky.pixels->size(), sky.nside)
            : (stripe ? fmt::format("stripe {}: ", sky.frame.stripe) : "") + text_of(sky.boxes[0]);
    for (const survey::Box& hole : sky.cuts) {
        text += "\nhole: " + text_of(hole);
    }
    text += field.in_distances
                ? fmt::format("\ndistances {:.4g} to {:.4g} kpc",
                              apparent_distance(field.tracer, field.magnitudes.min),
                              apparent_distance(field.tracer, field.magnitudes.max))
                : fmt::format("\nmagnitudes {} to {}", field.magnitudes.min, field.magnitudes.max);
    return fmt::format("{}\n{} of the {} stars lie inside\n", text, inside, all);
}

/// With about the cells of the production grids.
Area area_of(const Interval& magnitudes, const survey::Box& box) {
    const auto range = [](const Interval& ends, double steps_a_unit) {
        return Range{ends.min, ends.max,
                     std::max(8, static_cast<int>(std::lround(ends.width() * steps_a_unit)))};
    };
    return {range(magnitudes, 108), range(box.longitude, 12), range(box.latitude, 128)};
}

std::string workunit_text(const survey::Field& field) {
    Model model{.modfit = true, .wedge = field.footprint.frame.stripe};
    for (const auto* boxes : {&field.footprint.boxes, &field.footprint.cuts}) {
        for (const survey::Box& box : *boxes) {
            model.areas.push_back(area_of(field.magnitudes, box));
        }
    }
    std::string streams;
    for (const Stream& one : with_streams(model, usual_streams).streams) {
        streams += fmt::format(
            "  {{ epsilon = {}, mu = {:.1f}, r = {:.1f}, theta = {:.2f}, phi = {:.2f}, sigma = "
            "{:.1f} }},\n",
            one.epsilon, one.mu, one.r, one.theta, one.phi, one.sigma);
    }
    std::string areas;
    for (const auto& [r, mu, nu] : model.areas) {
        areas += fmt::format(
            "  {{ r_min = {}, r_max = {}, r_steps = {}, mu_min = {}, mu_max = {}, mu_steps = {},\n"
            "    nu_min = {}, nu_max = {}, nu_steps = {} }},\n",
            r.min, r.max, r.steps, mu.min, mu.max, mu.steps, nu.min, nu.max, nu.steps);
    }
    return fmt::format(
        "-- A model of turnoff stars in one SDSS stripe, to start a fit from.\n"
        "wedge = {}\nconvolve = {}\n\n"
        "-- The halo's share, against the disk's, and its flattening.\n"
        "background = {{ epsilon = 0.998, q = 0.6 }}\n\n"
        "-- Only guesses, which a fit moves anywhere. `fit --streams 1-5` chooses their number.\n"
        "streams = {{\n{}}}\n\n"
        "-- What the stars cover, and then the holes in it. Here r is the magnitude.\n"
        "area = {{\n{}}}\n\n--{}{}\n",
        model.wedge, model.convolve, streams, areas, flags_remark, name_of(flags_of(model)));
}

survey::Component smooth_component(const std::string& name, std::string_view kind,
                                   std::vector<survey::Value> values) {
    return {name, survey::kind_named(kind), {}, std::move(values)};
}

std::string survey_text(const survey::Field& field, const std::filesystem::path& folder) {
    const auto held = [](double value) { return survey::Value{.value = value, .fixed = true}; };
    std::string text = survey::format_survey_file(
        {.fields = {field},
         .components = {smooth_component(
                            "halo", "double_power_law",
                            {{2}, {25}, {2.5}, {3.5}, held(4), {0.7}, held(1), held(0)}),
                        smooth_component("disk", "disk",
                                         {{8}, {.value = 3.5, .prior = {{3.5, 0.5}}}, {0.9}})}},
        folder);
    const auto comment = [&](const std::string& key, const std::string& words) {
        text.insert(text.find('\n' + key + " = ") + 1, "-- " + words + '\n');
    };
    comment("fields",
            field.in_distances
                ? "The footprint and the distances were found from the stars. If some were missed "
                  "near the far\n-- end, give the field a `completeness`, or nearer `distances`."
                : "The footprint and the magnitudes were found from the stars. If some were missed "
                  "near "
                  "the faint\n-- end, give the field a `faint_limit` or a `completeness`.");
    comment("components",
            "A fit scales these to the stars, and adds streams. Free the halo's p and turn if the "
            "sky is wide.");
    return text;
}

}  // namespace

survey::Tracer plain_distances(double distance_error) {
    return {.turnoff = std::nullopt,
            .absolute_magnitude = 0,
            .spread = magnitudes_per_e_fold * distance_error,
            .distances_only = true};
}

std::filesystem::path pixel_file_beside(const std::filesystem::path& model) {
    return std::filesystem::path(model).replace_extension() += "-pixels.txt";
}

void require_no_loss(const Starter& starter, const std::filesystem::path& model) {
    for (const auto& [path, text] :
         {std::pair{model, starter.model}, {pixel_file_beside(model), starter.pixels}}) {
        if (std::error_code absent;
            text.empty() || !std::filesystem::is_regular_file(path, absent)) {
            continue;
        }
        std::ifstream file(path, std::ios::binary);
        if (const std::string held(std::istreambuf_iterator<char>(file), {});
            !held.empty() && held != text) {
            throw InputError(
                fmt::format("{} exists, and differs from what would be written; remove it, or "
                            "choose another name for the model",
                            path.string()));
        }
    }
}

StarRequest starter_request(const std::vector<std::string>& columns,
                            const std::optional<survey::Tracer>& tracer) {
    return {tracer && !tracer->turnoff ? StarRequest::Model::survey
                                       : StarRequest::Model::turnoff_survey,
            survey::keyed_columns(columns)};
}

Starter starter_for(Table& stars, const std::filesystem::path& model, const StarRequest& request,
                    const std::optional<survey::Tracer>& tracer, const StarListeners& listeners) {
    survey::Field field{"sky", stars.name(), request.columns, tracer.value_or(survey::Tracer{})};
    std::vector<survey::ObservedStar> observed;
    StarRows rows(stars, request, listeners);
    while (rows.next()) {
        observed.push_back(rows.observed(field.tracer, 0));
    }
    // Only the original's untitled or lettered distances, or a stripe's, stand for turnoff stars.
    const bool plain = !tracer && !rows.has_magnitudes() && !rows.columns().depth_assumed &&
                       !survey::lie_in_a_stripe(observed);
    if (plain) {
        const survey::Tracer turnoff =
            std::exchange(field.tracer, plain_distances(usual_distance_error));
        for (survey::ObservedStar& star : observed) {
            star.magnitude += field.tracer.absolute_magnitude - turnoff.absolute_magnitude;
        }
    }
    field.in_distances = !field.tracer.turnoff && !rows.has_magnitudes();
    const std::size_t inside = fit_footprint(field, observed, stars.name(), listeners.pulse);
    std::string summary = summary_of(field, inside, observed.size());
    if (plain) {
        summary += fmt::format(
            "the distances are taken to be good to {}%; --tracer or the model's distance_error "
            "changes that\n",
            100 * usual_distance_error);
    }
    // A workunit counts the stars outside its area too.
    if (field.tracer.turnoff && !rows.has_magnitudes() && field.footprint.frame.stripe > 0 &&
        (observed.size() - inside) * 1000 <= observed.size()) {
        return {workunit_text(field), "", summary};
    }
    std::string pixels;
    if (field.footprint.nside > 0) {
        field.footprint.pixel_file = pixel_file_beside(model).string();
        pixels = survey::format_mask_file(*field.footprint.pixels);
    }
    return {survey_text(field, model.parent_path()), pixels, summary};
}

}  // namespace mws
