// From a survey to a script's tables, and from those to its text.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "separation/input/script_tables.hpp"
#include "separation/model/parameters/values.hpp"

namespace mws::survey {
namespace {

ScriptValue lua(double number) { return {"number", number}; }
ScriptValue lua(const std::string& text) { return {.type = "string", .text = text}; }
ScriptValue lua_truth(bool truth) { return {.type = "boolean", .text = truth ? "true" : "false"}; }

template <class... Items>
ScriptValue lua_list(const Items&... items) {
    return {.type = "table", .items = {lua(items)...}};
}

template <class Range, class Convert>
ScriptValue lua_each(const Range& range, Convert convert) {
    ScriptValue list = lua_list();
    std::ranges::transform(range, std::back_inserter(list.items), convert);
    return list;
}

void set(ScriptValue& table, const std::string& key, ScriptValue value) {
    value.line = static_cast<int>(table.fields.size());
    table.fields[key] = std::move(value);
}

ScriptValue lua_value(const Value& value) {
    ScriptValue table = lua_list(value.value);
    for (const auto& [key, bound] : {std::pair{"min", value.min}, {"max", value.max}}) {
        if (bound) {
            set(table, key, lua(*bound));
        }
    }
    if (value.fixed) {
        set(table, "fixed", lua_truth(true));
    }
    if (value.prior) {
        set(table, "prior", lua_list(value.prior->mean, value.prior->sigma));
    }
    return table.fields.empty() ? lua(value.value) : table;
}

ScriptValue lua_component(const Component& component) {
    ScriptValue table = lua_list();
    set(table, "name", lua(component.name));
    set(table, "kind", lua(component.kind->name));
    if (const auto& [pole, origin, knots, smoothness] = component.stream_frame;
        component.kind->has_splines()) {
        set(table, "pole", lua_list(pole.l, pole.b));
        set(table, "origin", lua_list(origin.l, origin.b));
        set(table, "knots", lua_each(knots, [](double knot) { return lua(knot); }));
        set(table, "smoothness", lua(smoothness));
    }
    std::span<const Value> rest = component.values;
    for (const Quantity& quantity : component.kind->quantities) {
        const auto own = rest.first(quantity.size(component.stream_frame));
        set(table, quantity.name, own.size() == 1 ? lua_value(own[0]) : lua_each(own, lua_value));
        rest = rest.subspan(own.size());
    }
    return table;
}

ScriptValue lua_frame(const Frame& frame) {
    ScriptValue table = lua_list();
    switch (frame.type) {
        case Frame::Type::galactic:
            return lua("galactic");
        case Frame::Type::equatorial:
            return lua("equatorial");
        case Frame::Type::stripe:
            set(table, "stripe", lua(frame.stripe));
            break;
        case Frame::Type::great_circle:
            set(table, "pole", lua_list(frame.pole.l, frame.pole.b));
            set(table, "origin", lua_list(frame.origin.l, frame.origin.b));
            break;
    }
    return table;
}

ScriptValue lua_path(const std::filesystem::path& path, const std::filesystem::path& folder) {
    // The folders are followed, since `..` does so too. The file may be a link that is meant to be
    // one.
    const auto whole = [](const std::filesystem::path& one) {
        return std::filesystem::absolute(one.empty() ? "." : one);
    };
    return lua(path.is_absolute()
                   ? path.generic_string()
                   : (std::filesystem::proximate(whole(path.parent_path()), whole(folder)) /
                      path.filename())
                         .lexically_normal()
                         .generic_string());
}

ScriptValue lua_footprint(const Footprint& footprint, const std::filesystem::path& folder) {
    ScriptValue table = lua_list();
    set(table, "frame", lua_frame(footprint.frame));
    if (footprint.nside != 0) {
        set(table, "nside", lua(footprint.nside));
        set(table, "nested", lua_truth(footprint.nested));
        set(table, "pixels",
            footprint.pixel_file.empty()
                ? lua_each(*footprint.pixels, [](double pixel) { return lua(pixel); })
                : lua_path(footprint.pixel_file, folder));
        return table;
    }
    const auto lua_box = [](const Box& box) {
        return lua_list(box.longitude.min, box.longitude.max, box.latitude.min, box.latitude.max);
    };
    set(table, "boxes", lua_each(footprint.boxes, lua_box));
    if (!footprint.cuts.empty()) {
        set(table, "cuts", lua_each(footprint.cuts, lua_box));
    }
    return table;
}

ScriptValue lua_field(const Field& field, const std::filesystem::path& folder) {
    ScriptValue table = lua_list();
    set(table, "name", lua(field.name));
    if (!field.stars.empty()) {
        set(table, "stars", lua_path(field.stars, folder));
    }
    if (ScriptValue columns = lua_list(); !field.columns.empty()) {
        for (const auto& [key, column] : field.columns) {
            set(columns, key, lua(column));
        }
        set(table, "columns", columns);
    }
    ScriptValue tracer = lua_list();
    set(tracer, "absolute_magnitude", lua(field.tracer.absolute_magnitude));
    set(tracer, "spread", lua(field.tracer.spread));
    set(table, "tracer", field.tracer.turnoff ? lua("sdss_turnoff") : tracer);
    set(table, "magnitudes", lua_list(field.magnitudes.min, field.magnitudes.max));
    set(table, "footprint", lua_footprint(field.footprint, folder));
    if (!field.completeness.empty()) {
        set(table, "completeness", lua_each(field.completeness, [](auto& point) {
                return lua_list(point.magnitude, point.share);
            }));
    }
    for (const auto& [key, value] :
         {std::pair{"calibration", field.calibration}, {"faint_limit", field.faint_limit}}) {
        if (value) {
            set(table, key, lua_value(*value));
        }
    }
    if (field.faint_width) {
        set(table, "faint_width", lua(*field.faint_width));
    }
    return table;
}

std::string lua_string(const std::string& text) {
    std::string quoted = "\"";
    for (const char c : text) {
        const auto code = static_cast<unsigned char>(c);
        quoted +=
            code < ' ' || c == '"' || c == '\\' ? fmt::format("\\{:03}", code) : std::string(1, c);
    }
    return quoted + '"';
}

/// A table stands on one line if that is short.
std::string lua_text(const ScriptValue& value, std::size_t indent) {
    if (value.type != "table") {
        return value.number             ? fmt::format("{}", *value.number)
               : value.type == "string" ? lua_string(value.text)
                                        : value.text;
    }
    std::vector<std::string> entries(value.items.size());
    std::ranges::transform(value.items, entries.begin(),
                           [&](auto& item) { return lua_text(item, indent + 2); });
    for (const auto* entry : in_order(value)) {
        entries.push_back(entry->first + " = " + lua_text(entry->second, indent + 2));
    }
    constexpr std::size_t short_line = 88;
    std::string line = fmt::format("{{ {} }}", fmt::join(entries, ", "));
    if (indent + line.size() <= short_line) {
        return line;
    }
    const std::string margin = "\n" + std::string(indent, ' ');
    return fmt::format("{{{0}  {1},{0}}}", margin, fmt::join(entries, "," + margin + "  "));
}

}  // namespace

std::vector<const std::pair<const std::string, ScriptValue>*> in_order(const ScriptValue& table) {
    std::vector<const std::pair<const std::string, ScriptValue>*> entries(table.fields.size());
    for (const auto& entry : table.fields) {
        entries.at(entry.second.line) = &entry;
    }
    return entries;
}

ScriptValue tables_of(const Survey& survey, const std::filesystem::path& folder) {
    ScriptValue globals = lua_list();
    set(globals, "sun_distance", lua(survey.sun_distance));
    set(globals, "fields",
        lua_each(survey.fields, [&](const Field& field) { return lua_field(field, folder); }));
    set(globals, "components", lua_each(survey.components, lua_component));
    return globals;
}

std::string format_survey_file(const Survey& survey, const std::filesystem::path& folder) {
    const ScriptValue globals = tables_of(without_usual_bounds(survey), folder);
    std::string text = "-- milkyway_separation survey 1\n";
    for (const std::string key : {"sun_distance", "fields", "components"}) {
        text += fmt::format("\n{} = {}\n", key, lua_text(globals.fields.at(key), 0));
    }
    return text;
}

}  // namespace mws::survey
