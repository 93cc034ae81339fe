// Checks a survey's values, and says what makes it unusable.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "separation/model/parameters/values.hpp"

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

Fault footprint_fault(const Footprint& footprint) {
    if (footprint.frame.type == Frame::Type::great_circle) {
        if (Fault fault = circle_fault(footprint.frame.pole, footprint.frame.origin)) {
            return fault;
        }
    }
    if (footprint.nside != 0) {
        return pixels_fault(footprint);
    }
    if (footprint.boxes.empty()) {
        return "the footprint has no box";
    }
    for (const auto* boxes : {&footprint.boxes, &footprint.cuts}) {
        if (boxes->size() > limits::boxes) {
            return fmt::format("there are {} boxes; the limit is {}", boxes->size(), limits::boxes);
        }
        for (const Box& box : *boxes) {
            if (Fault fault = box_fault(box)) {
                return fault;
            }
        }
    }
    return {};
}

Fault selection_fault(const Field& field) {
    const auto [least, most] = field.magnitudes;
    if (!(std::abs(least) <= limits::magnitude && most > least &&
          most - least <= limits::magnitude_span)) {
        return fmt::format("the magnitudes are {} and {}; they must rise, by at most {}", least,
                           most, limits::magnitude_span);
    }
    if (field.tracer.turnoff && field.tracer.turnoff->modfit && most > faintest_turnoff) {
        return fmt::format("the efficiency of turnoff stars is known only to magnitude {}",
                           faintest_turnoff);
    }
    if (!(std::abs(field.tracer.absolute_magnitude) <= 20 &&
          Interval{0, 2}.holds(field.tracer.spread))) {
        return "a tracer needs an absolute_magnitude from -20 to 20, and a spread from 0 to 2";
    }
    for (double before = -limits::magnitude; const auto& [magnitude, share] : field.completeness) {
        if (!(magnitude > before && magnitude < limits::magnitude && share > 0 && share <= 1)) {
            return fmt::format(
                "the completeness is {} at magnitude {}; it must be above 0 and at most 1, "
                "and its magnitudes must rise",
                share, magnitude);
        }
        before = magnitude;
    }
    if (field.faint_width && !Interval{0.05, 10}.holds(*field.faint_width)) {
        return fmt::format("faint_width is {}; it must be from 0.05 to 10", *field.faint_width);
    }
    if (field.faint_width && !field.faint_limit && !field.tracer.turnoff) {
        return "faint_width needs a faint_limit";
    }
    return {};
}

Fault stream_frame_fault(const StreamFrame& stream_frame) {
    const Vector& knots = stream_frame.knots;
    if (knots.size() < 2 || knots.size() > limits::knots) {
        return fmt::format("there are {} knots; it needs from 2 to {}", knots.size(),
                           limits::knots);
    }
    const auto too_near = [](double one, double next) { return !(next - one >= 0.1); };
    if (std::ranges::adjacent_find(knots, too_near) != knots.end() ||
        !possible_longitudes.holds(knots.front()) || knots.back() - knots.front() > 360) {
        return "the knots must rise, by at least 0.1 degrees each and at most 360 in all";
    }
    if (!Interval{0, 1e6}.holds(stream_frame.smoothness)) {
        return fmt::format("smoothness is {}; it must be from 0 to 1e6", stream_frame.smoothness);
    }
    return circle_fault(stream_frame.pole, stream_frame.origin);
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
    if (name == "all" || name == calibration_quantity().name ||
        name == faint_limit_quantity().name) {
        return fmt::format("the name '{}' has a meaning of its own", name);
    }
    return {};
}

Fault columns_fault(const std::map<std::string, std::string>& columns) {
    const auto has = [&](const char* key) { return columns.contains(key); };
    if (columns.size() == 3 && (has("magnitude") || has("distance")) &&
        ((has("l") && has("b")) || (has("ra") && has("dec")))) {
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

Fault field_fault(const Field& field) {
    for (const Fault& fault :
         {name_fault(field.name), field.columns.empty() ? Fault() : columns_fault(field.columns),
          selection_fault(field), footprint_fault(field.footprint),
          field.calibration ? value_fault(calibration_quantity(), 0, *field.calibration) : Fault(),
          field.faint_limit ? value_fault(faint_limit_quantity(), 0, *field.faint_limit)
                            : Fault()}) {
        if (fault) {
            return fault;
        }
    }
    return {};
}

Fault component_fault(const Component& component) {
    Fault fault = component.kind ? name_fault(component.name) : "it has no kind";
    if (!fault && component.kind->has_splines()) {
        fault = stream_frame_fault(component.stream_frame);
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

Fault survey_fault(const Survey& survey) {
    if (!Interval{0.1, 100}.holds(survey.sun_distance)) {
        return fmt::format("sun_distance is {}; it must be from 0.1 to 100 kpc",
                           survey.sun_distance);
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
    if (fault) {
        return fault;
    }
    for (const Field& one : survey.fields) {
        for (const Field& other : survey.fields) {
            if (one.tracer == other.tracer &&
                one.magnitudes.max - other.magnitudes.min > limits::magnitude_span) {
                return fmt::format(
                    "{} and {} have one tracer, and together span over {} magnitudes", one.name,
                    other.name, limits::magnitude_span);
            }
        }
    }
    if (const std::size_t size = vector_of(survey).size(); size > limits::survey_values) {
        return fmt::format("the survey has {} values; the limit is {}", size,
                           limits::survey_values);
    }
    return {};
}

}  // namespace mws::survey
