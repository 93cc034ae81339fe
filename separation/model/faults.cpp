// Checks a survey's values, and says what makes it unusable.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <ranges>
#include <set>

#include "common/error.hpp"
#include "separation/model/densities/as_seen.hpp"
#include "separation/model/parameters/values.hpp"
#include "separation/model/sky/polygon.hpp"

namespace mws::survey {
namespace {

constexpr Interval possible_latitudes{-90, 90};
constexpr Interval possible_longitudes{-limits::mu, limits::mu};
/// The fitted efficiency of turnoff stars turns negative just beyond this magnitude.
constexpr double faintest_turnoff = 23.8;

Fault circle_fault(GalacticAngles pole, GalacticAngles origin) {
    for (const auto& [l, b] : {pole, origin}) {
        if (!possible_longitudes.holds(l) || !possible_latitudes.holds(b)) {
            return fmt::format("l = {}, b = {} is no direction", l, b);
        }
    }
    if (length(cross(galactic_direction(pole.l, pole.b), galactic_direction(origin.l, origin.b))) <
        1e-3) {
        return "the origin lies on a pole";
    }
    return {};
}

Fault pixels_fault(const Footprint& footprint) {
    const auto nside = static_cast<unsigned>(footprint.nside);
    if (!std::has_single_bit(nside) || nside > limits::nside) {
        return fmt::format("nside is {}; it must be a power of 2 up to {}", nside, limits::nside);
    }
    if (const std::size_t count = footprint.pixels ? footprint.pixels->size() : 0;
        count == 0 || count > limits::pixels) {
        return fmt::format("the mask has {} pixels; it needs from 1 to {}", count, limits::pixels);
    }
    if (const std::uint32_t last = std::ranges::max(*footprint.pixels);
        last >= 12 * nside * nside) {
        return fmt::format("there is no pixel {} with nside {}", last, nside);
    }
    return {};
}

/// Rows of a longitude and a latitude, and for circles a radius.
Fault places_fault(const Rows& rows, const char* noun, std::size_t width, std::size_t most) {
    if (rows.titles.size() != width || rows.size() == 0 || rows.size() > most) {
        return fmt::format("it needs from 1 to {} {}s, each of {} numbers", most, noun, width);
    }
    for (std::size_t at = 0; at < rows.size(); ++at) {
        const std::span row = rows[at];
        if (!possible_longitudes.holds(row[0]) || !possible_latitudes.holds(row[1])) {
            return fmt::format("{} {} is at {}, {}, which is no direction", noun, at + 1, row[0],
                               row[1]);
        }
        if (width > 2 && !(row[2] > 0 && row[2] <= 180)) {
            return fmt::format("circle {} has the radius {}; it must be above 0 and at most 180",
                               at + 1, row[2]);
        }
    }
    return {};
}

Fault polygon_fault(const Shape& shape) {
    if (Fault fault = places_fault(*shape.polygon, "corner", 2, limits::corners)) {
        return fault;
    }
    try {
        const Polygon checked(shape.frame.axes(), *shape.polygon);
        return {};
    } catch (const InputError& error) {
        return error.what();
    }
}

Fault frame_fault(const Frame& frame) {
    return frame.type == Frame::Type::great_circle ? circle_fault(frame.pole, frame.origin)
                                                   : Fault();
}

Fault first_of(std::initializer_list<Fault> faults) {
    const auto* const found = std::ranges::find_if(faults, &Fault::has_value);
    return found == faults.end() ? Fault() : *found;
}

Fault footprint_fault(const Footprint& footprint) {
    const Shape outline{footprint.frame, footprint.boxes, footprint.circles, footprint.polygon,
                        footprint.map};
    if (footprint.nside != 0 && (outline.circles || outline.polygon || outline.map)) {
        return "the footprint has both pixels and another shape";
    }
    if (const std::size_t cuts = footprint.cuts.size() + footprint.other_cuts.size();
        cuts > limits::boxes) {
        return fmt::format("there are {} cuts; the limit is {}", cuts, limits::boxes);
    }
    Fault fault = first_of(
        {frame_fault(footprint.frame),
         footprint.nside != 0 ? pixels_fault(footprint) : shape_fault(outline),
         footprint.cuts.empty() ? Fault() : shape_fault({footprint.frame, footprint.cuts})});
    for (const Shape& cut : footprint.other_cuts) {
        fault = fault ? fault : shape_fault(cut);
    }
    return fault;
}

Fault selection_fault(const Field& field) {
    const auto [least, most] = field.magnitudes;
    if (!(std::abs(least) <= limits::magnitude && most > least &&
          most - least <= limits::magnitude_span)) {
        return field.in_distances
                   ? "the distances must be positive and rise, by a factor of at most 10,000"
                   : fmt::format("the magnitudes are {} and {}; they must rise, by at most {}",
                                 least, most, limits::magnitude_span);
    }
    if (field.tracer.turnoff && field.tracer.turnoff->modfit && most > faintest_turnoff) {
        return fmt::format("the efficiency of turnoff stars is known only to magnitude {}",
                           faintest_turnoff);
    }
    for (double before = -limits::magnitude; const auto& [magnitude, share] : field.completeness) {
        if (!(magnitude > before && magnitude < limits::magnitude && share >= 0 && share <= 1)) {
            return fmt::format(
                "the completeness is {} at magnitude {}; it must be from 0 to 1, and its "
                "magnitudes must rise",
                share, magnitude);
        }
        before = magnitude;
    }
    if (const Fault fault =
            field.faint_width
                ? value_fault(field_values()[faint_width_value].quantity, 0, {*field.faint_width})
                : Fault()) {
        return fault;
    }
    if ((field.faint_width || field.fitted_width) && !field.faint_limit && !field.tracer.turnoff &&
        !fades_by_sky(field)) {
        return "faint_width needs a faint_limit";
    }
    for (const auto& [quantity, member] : field_values()) {
        if (Fault fault = field.*member ? value_fault(quantity, 0, *(field.*member)) : Fault()) {
            return fault;
        }
    }
    return {};
}

/// How the tracers go with their fields, and with the components that name them.
Fault tracers_fault(const Survey& survey, const std::set<std::string>& other_names) {
    std::map<std::string, std::size_t> tracers;
    for (std::size_t at = 0; at < survey.fields.size(); ++at) {
        const Field& one = survey.fields[at];
        const std::string& name = tracer_name(survey, at);
        if (const Field& first = survey.fields[tracers.emplace(name, at).first->second];
            first.tracer != one.tracer) {
            return fmt::format(
                "{} and {} both have a tracer named '{}', but describe it differently", first.name,
                one.name, name);
        }
        const auto namesake = std::ranges::find(survey.fields, name, &Field::name);
        if (other_names.contains(name) &&
            (namesake == survey.fields.end() || namesake->tracer != one.tracer)) {
            return fmt::format("the name '{}' is used twice", name);
        }
        for (const Field& other : survey.fields) {
            if (one.magnitudes.max - other.magnitudes.min > limits::magnitude_span &&
                one.tracer == other.tracer) {
                return fmt::format(
                    "{} and {} have one tracer, and together span over {} magnitudes", one.name,
                    other.name, limits::magnitude_span);
            }
        }
    }
    for (const Component& component : survey.components) {
        const auto unknown = [&](const char* key, const std::string& name) -> Fault {
            return tracers.contains(name)
                       ? Fault()
                       : fmt::format("{}.{}: there is no tracer '{}'; the tracers are {}",
                                     component.name, key, name_fault(name) ? "?" : name,
                                     fmt::join(std::views::keys(tracers), ", "));
        };
        Fault fault = component.kind->contaminant ? unknown("tracer", component.tracer) : Fault();
        for (const auto& [name, ratio] : component.ratios) {
            fault = fault ? fault : unknown("ratios", name);
        }
        if (fault) {
            return fault;
        }
    }
    for (const auto& [name, field] : tracers) {
        if (std::ranges::none_of(survey.components, [&, &own = name](const Component& component) {
                return ratio_for(component, own) > 0;
            })) {
            return fmt::format("the tracer '{}' sees no component", name);
        }
    }
    return {};
}

Fault stream_frame_fault(const StreamFrame& stream_frame, bool on_sky) {
    const Vector& knots = stream_frame.knots;
    if (knots.size() < 2 || knots.size() > limits::knots) {
        return fmt::format("there are {} knots; it needs from 2 to {}", knots.size(),
                           limits::knots);
    }
    const auto too_near = [](double one, double next) { return !(next - one >= 0.1); };
    if (std::ranges::adjacent_find(knots, too_near) != knots.end() ||
        !possible_longitudes.holds(knots.front()) || knots.back() - knots.front() > 360) {
        return "the knots must rise, by at least 0.1 each and at most 360 in all";
    }
    std::map<std::string, double> all = stream_frame.spline_smoothness;
    all[""] = stream_frame.smoothness;
    for (const auto& [spline, smoothness] : all) {
        if (!Interval{0, 1e6}.holds(smoothness)) {
            return fmt::format("smoothness is {}; it must be from 0 to 1e6", smoothness);
        }
    }
    return on_sky ? circle_fault(stream_frame.pole, stream_frame.origin) : Fault();
}

}  // namespace

Fault name_fault(std::string_view name) {
    const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
    const auto may_follow = [&](char c) {
        return is_letter(c) || (c >= '0' && c <= '9') || c == '_' || c == '-';
    };
    if (name.empty() || name.size() > 40 || !is_letter(name[0]) ||
        !std::ranges::all_of(name, may_follow)) {
        return "a name is a letter, and then up to 39 letters, digits, _ and -";
    }
    if (name == "all" || is_field_value(name)) {
        return fmt::format("the name '{}' has a meaning of its own", name);
    }
    return {};
}

Fault columns_fault(const std::map<std::string, std::string>& columns) {
    const auto has = [&](const char* key) { return columns.contains(key); };
    const std::size_t own = std::ranges::count_if(own_star_columns, has);
    if (has("spread") && has("distance_error")) {
        return "it has both spread and distance_error";
    }
    if ((own > 0 && columns.size() == own) ||
        (columns.size() == 3 + own && (has("magnitude") || has("distance")) &&
         ((has("l") && has("b")) || (has("ra") && has("dec"))))) {
        return {};
    }
    return "it needs l and b, or ra and dec, and then magnitude or distance";
}

Fault box_fault(const Box& box) {
    const auto& [longitude, latitude] = box;
    if (possible_longitudes.holds(longitude.min) && longitude.width() > 0 &&
        longitude.width() <= 360 && possible_latitudes.holds(latitude.min) &&
        possible_latitudes.holds(latitude.max) && latitude.width() > 0) {
        return {};
    }
    return fmt::format(
        "the box {{ {}, {}, {}, {} }} needs longitudes that rise by at most 360, as from -10 to "
        "10, "
        "and then latitudes that rise from -90 to 90",
        longitude.min, longitude.max, latitude.min, latitude.max);
}

Fault shape_fault(const Shape& shape) {
    if (std::ranges::count(std::array{!shape.boxes.empty(), bool(shape.circles),
                                      bool(shape.polygon), bool(shape.map)},
                           true) != 1) {
        return "it needs boxes, circles, a polygon or a map, and only one of those";
    }
    if (shape.boxes.size() > limits::boxes) {
        return fmt::format("there are {} boxes; the limit is {}", shape.boxes.size(),
                           limits::boxes);
    }
    Fault fault = frame_fault(shape.frame);
    for (const Box& box : shape.boxes) {
        fault = fault ? fault : box_fault(box);
    }
    if (shape.map && !fault && !(shape.map->greatest() > 0 && shape.map->greatest() <= 1)) {
        return fmt::format("the map's greatest share is {}; it must be above 0 and at most 1",
                           shape.map->greatest());
    }
    return fault           ? fault
           : shape.circles ? places_fault(*shape.circles, "circle", 3, limits::circles)
           : shape.polygon ? polygon_fault(shape)
                           : Fault();
}

Fault luminosity_fault(std::span<const LuminosityPoint> table) {
    if (table.size() < 2 || table.size() > limits::boxes) {
        return fmt::format("a luminosity_function needs from 2 to {} points", limits::boxes);
    }
    const auto falls = [](auto& one, auto& next) { return !(next.magnitude > one.magnitude); };
    if (const auto at = std::ranges::adjacent_find(table, falls); at != table.end()) {
        return fmt::format("a luminosity_function's magnitudes are out of order at {} and {}",
                           at->magnitude, at[1].magnitude);
    }
    if (const double span = table.back().magnitude - table.front().magnitude;
        !Interval{0.01, 10}.holds(span)) {
        return fmt::format("a luminosity_function must span 0.01 to 10 magnitudes, not {:g}", span);
    }
    const auto is_share = [](auto& point) { return point.share >= 0 && point.share < 1e30; };
    if (!std::ranges::all_of(table, is_share) ||
        std::ranges::max(table, {}, &LuminosityPoint::share).share == 0) {
        return "a luminosity_function's shares must not be negative, nor all 0";
    }
    return {};
}

Fault tracer_fault(const Tracer& tracer) {
    const std::vector<LuminosityPoint>& table = tracer.luminosity_function;
    if (Fault fault = table.empty() ? Fault() : luminosity_fault(table)) {
        return fault;
    }
    if (!table.empty() && (tracer.turnoff || tracer.spread != 0)) {
        return "a luminosity_function takes the place of a kind, a spread and a distance_error";
    }
    if (!(std::abs(tracer.absolute_magnitude) <= 20 && Interval{0, 2}.holds(tracer.spread))) {
        return "a tracer needs an absolute_magnitude from -20 to 20, and a spread from 0 to 2 or a "
               "distance_error from 0 to 0.9";
    }
    return first_of({tracer.name.empty() ? Fault() : name_fault(tracer.name),
                     tracer.fitted_magnitude
                         ? value_fault(absolute_magnitude_quantity(), 0, *tracer.fitted_magnitude)
                         : Fault()});
}

Fault field_fault(const Field& field) {
    return first_of(
        {name_fault(field.name), field.columns.empty() ? Fault() : columns_fault(field.columns),
         tracer_fault(field.tracer), selection_fault(field), footprint_fault(field.footprint)});
}

Fault component_fault(const Component& component) {
    Fault fault = component.kind ? name_fault(component.name) : "it has no kind";
    if (!fault && component.kind->has_splines()) {
        fault = stream_frame_fault(component.stream_frame, !component.kind->contaminant);
    }
    if (fault) {
        return fault;
    }
    for (const char* title : {"l", "b", "magnitude", "field"}) {
        if (component.name == title) {
            return fmt::format(
                "a component cannot be named '{}', which is the title of a column in the "
                "table of members; give it another `name`",
                title);
        }
    }
    if (component.kind->contaminant && !component.ratios.empty()) {
        return "a contaminant has one tracer, and no ratios";
    }
    std::size_t size = 0;
    for (const Quantity& quantity : component.kind->quantities) {
        size += quantity.size(component.stream_frame);
    }
    if (size != component.values.size()) {
        return fmt::format("it has {} values, not {}", component.values.size(), size);
    }
    for_each_own_value(
        component, [&](const Quantity& quantity, std::size_t number, const Value& value) {
            fault = fault ? fault : value_fault(quantity, number, value);
            if (!fault && component.kind->centreline && quantity.name == "b" &&
                std::abs(value.value) > 90) {
                fault = fmt::format("b is {}; it must be from -90 to 90", value.value);
            }
        });
    return fault;
}

Fault clumps_fault(const Clumps& clumps) {
    if (!Interval{0, 2}.holds(clumps.amplitude)) {
        return fmt::format("amplitude is {}; it must be from 0 to 2", clumps.amplitude);
    }
    if (!Interval{1e-3, 360}.holds(clumps.angle)) {
        return fmt::format("angle is {}; it must be from 0.001 to 360 degrees", clumps.angle);
    }
    if (!Interval{0.01, 100}.holds(clumps.depth)) {
        return fmt::format("depth is {}; it must be from 0.01 to 100 magnitudes", clumps.depth);
    }
    if (!Interval{0, 1}.holds(clumps.fine)) {
        return fmt::format("fine is {}; it must be from 0 to 1", clumps.fine);
    }
    return {};
}

Fault survey_fault(const Survey& survey) {
    if (!Interval{0.1, 100}.holds(survey.sun_distance)) {
        return fmt::format("sun_distance is {}; it must be from 0.1 to 100 kpc",
                           survey.sun_distance);
    }
    if (!(std::abs(survey.sun_height) <= survey.sun_distance / 20)) {
        return fmt::format(
            "sun_height is {}; it is in kpc, and at most a twentieth of sun_distance",
            survey.sun_height);
    }
    std::set<std::string> names;
    const auto list_fault = [&](const auto& list, const char* what, std::size_t most,
                                auto own_fault) -> Fault {
        if (list.empty() || list.size() > most) {
            return fmt::format("there are {} {}; a survey has from 1 to {}", list.size(), what,
                               most);
        }
        for (const auto& one : list) {
            if (const Fault fault = own_fault(one)) {
                return fmt::format("{}: {}", name_fault(one.name) ? what : one.name, *fault);
            }
            if (!names.insert(one.name).second) {
                return fmt::format("the name '{}' is used twice", one.name);
            }
        }
        return {};
    };
    Fault fault = list_fault(survey.fields, "fields", limits::fields, field_fault);
    fault = fault
                ? fault
                : list_fault(survey.components, "components", limits::components, component_fault);
    fault = fault ? fault : tracers_fault(survey, names);
    if (fault) {
        return fault;
    }
    for (const auto& [tracer, clumps] : survey.clumps) {
        std::size_t field = 0;
        while (field < survey.fields.size() && tracer_name(survey, field) != tracer) {
            ++field;
        }
        fault = field == survey.fields.size() ? "there is no such tracer" : clumps_fault(clumps);
        if (fault) {
            return fmt::format("the clumps of {}: {}", name_fault(tracer) ? "a tracer" : tracer,
                               *fault);
        }
    }
    if (const std::size_t size = vector_of(survey).size(); size > limits::survey_values) {
        return fmt::format("the survey has {} values; the limit is {}", size,
                           limits::survey_values);
    }
    return {};
}

}  // namespace mws::survey
