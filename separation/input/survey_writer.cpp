// From a survey to a script's tables, and from those to its text.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <string>

#include "separation/input/mask_file.hpp"
#include "separation/input/script_tables.hpp"
#include "separation/model/parameters/values.hpp"
#include "separation/model/selection/luminosity_function.hpp"

namespace mws::survey {
namespace {

template <class Range, class Convert>
ScriptValue lua_each(const Range& range, Convert convert) {
    ScriptValue list = lua_list();
    std::ranges::transform(range, std::back_inserter(list.items), convert);
    return list;
}

/// Without the digits that a conversion there and back adds.
ScriptValue lua_rounded(double number) { return lua(std::stod(fmt::format("{:.13g}", number))); }

/// A `bare` number is free for most keys, but not for all.
ScriptValue lua_value(const Value& value, bool bare = true) {
    ScriptValue table = lua_list(value.value);
    for (const auto& [key, bound] : {std::pair{"min", value.min}, {"max", value.max}}) {
        if (bound) {
            set(table, key, lua(*bound));
        }
    }
    if (value.fixed || !bare) {
        set(table, "fixed", lua_truth(value.fixed));
    }
    if (value.prior) {
        set(table, "prior", lua_list(value.prior->mean, value.prior->sigma));
    }
    return table.fields.empty() ? lua(value.value) : table;
}

ScriptValue lua_smoothness(const Component& component) {
    const StreamFrame& frame = component.stream_frame;
    ScriptValue table = lua_list();
    for (const Quantity& quantity : component.kind->quantities) {
        if (quantity.roughness &&
            (frame.smoothness != 1 || frame.spline_smoothness.contains(quantity.name))) {
            set(table, quantity.name, lua(frame.smoothness_of(quantity.name)));
        }
    }
    return table;
}

ScriptValue lua_clumps(const Survey& survey) {
    if (survey.clumps == without_clumps(survey).clumps) {
        return lua_truth(false);
    }
    ScriptValue table = lua_list();
    for (const auto& [tracer, clumps] : survey.clumps) {
        ScriptValue own = lua_list();
        set(own, "amplitude", lua(clumps.amplitude));
        set(own, "angle", lua(clumps.angle));
        set(own, "depth", lua(clumps.depth));
        set(own, "fine", lua(clumps.fine));
        if (clumps.fixed) {
            set(own, "fixed", lua_truth(true));
        }
        set(table, tracer, own);
    }
    return table;
}

ScriptValue lua_component(const Component& component) {
    ScriptValue table = lua_list();
    set(table, "name", lua(component.name));
    set(table, "kind", lua(component.kind->name));
    if (const auto& [pole, origin, knots, smoothness, by_spline] = component.stream_frame;
        component.kind->has_splines()) {
        if (component.kind->contaminant) {
            set(table, "tracer", lua(component.tracer));
        } else {
            set(table, "pole", lua_list(pole.l, pole.b));
            set(table, "origin", lua_list(origin.l, origin.b));
        }
        set(table, "knots", lua_each(knots, [](double knot) { return lua(knot); }));
        if (!component.kind->contaminant && (smoothness != 1 || !by_spline.empty())) {
            set(table, "smoothness",
                by_spline.empty() ? lua(smoothness) : lua_smoothness(component));
        }
    }
    std::span<const Value> rest = component.values;
    for (const Quantity& quantity : component.kind->quantities) {
        const auto own = rest.first(quantity.size(component.stream_frame));
        set(table, quantity.name,
            own.size() == 1 ? lua_value(own[0])
                            : lua_each(own, [](auto& one) { return lua_value(one); }));
        rest = rest.subspan(own.size());
    }
    if (ScriptValue ratios = lua_list(); !component.ratios.empty()) {
        for (const auto& [tracer, ratio] : component.ratios) {
            set(ratios, tracer, lua_value(ratio));
        }
        set(table, "ratios", ratios);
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

ScriptValue lua_box(const Box& box) {
    return lua_list(box.longitude.min, box.longitude.max, box.latitude.min, box.latitude.max);
}

ScriptValue lua_shape(const Shape& shape) {
    ScriptValue table = lua_list();
    set(table, "frame", lua(shape.frame));
    if (!shape.boxes.empty()) {
        set(table, "boxes", lua_each(shape.boxes, lua_box));
    }
    for (const auto& [key, rows] :
         {std::pair{"circles", shape.circles}, {"polygon", shape.polygon}}) {
        if (rows) {
            set(table, key, lua(rows));
        }
    }
    if (shape.map) {
        set(table, "map", lua(shape.map));
    }
    return table;
}

ScriptValue lua_footprint(const Footprint& footprint, const std::filesystem::path& folder) {
    ScriptValue table =
        lua_shape(footprint.nside != 0 ? Shape{footprint.frame}
                                       : Shape{footprint.frame, footprint.boxes, footprint.circles,
                                               footprint.polygon, footprint.map});
    if (footprint.nside != 0) {
        set(table, "nside", lua(footprint.nside));
        set(table, "nested", lua_truth(footprint.nested));
        set(table, "pixels",
            footprint.pixel_file.empty()
                ? lua_each(*footprint.pixels, [](double pixel) { return lua(pixel); })
                : lua_path(footprint.pixel_file, folder));
    }
    ScriptValue cuts = lua_each(footprint.cuts, lua_box);
    std::ranges::transform(footprint.other_cuts, std::back_inserter(cuts.items), lua_shape);
    if (!cuts.items.empty()) {
        set(table, "cuts", cuts);
    }
    return table;
}

ScriptValue lua_tracer(const Tracer& tracer) {
    ScriptValue table = lua_list();
    if (!tracer.name.empty()) {
        set(table, "name", lua(tracer.name));
    }
    if (const std::optional<Value>& own = tracer.fitted_magnitude) {
        set(table, "absolute_magnitude", lua_value(*own, false));
        if (!tracer.turnoff && own->value != tracer.absolute_magnitude) {
            set(table, "nominal_magnitude", lua(tracer.absolute_magnitude));
        }
    } else if (!tracer.turnoff && !tracer.distances_only) {
        set(table, "absolute_magnitude", lua(tracer.absolute_magnitude));
    }
    if (tracer.turnoff) {
        set(table, "kind", lua("sdss_turnoff"));
    } else if (!tracer.luminosity_function.empty()) {
        set(table, "luminosity_function", lua_each(tracer.luminosity_function, [](auto& point) {
                return lua_list(point.magnitude, point.share);
            }));
    } else if (tracer.distances_only) {
        set(table, "distance_error", lua_rounded(tracer.spread / magnitudes_per_e_fold));
    } else {
        set(table, "spread", lua(tracer.spread));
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
    ScriptValue tracer = lua_tracer(field.tracer);
    // A factor may have taken the field's own key.
    const bool in_tracer =
        std::ranges::count(field.factors, "completeness", &SelectionFactor::key) > 0;
    const ScriptValue completeness = lua_each(
        field.completeness, [](auto& point) { return lua_list(point.magnitude, point.share); });
    if (in_tracer && !field.completeness.empty()) {
        set(tracer, "completeness", completeness);
    }
    set(table, "tracer",
        field.tracer.turnoff && tracer.fields.size() == 1 ? lua("sdss_turnoff") : tracer);
    if (field.in_distances || field.tracer.distances_only) {
        set(table, "distances",
            lua_each(std::array{field.magnitudes.min, field.magnitudes.max}, [&](double end) {
                return lua_rounded(apparent_distance(field.tracer, end));
            }));
    } else {
        set(table, "magnitudes", lua_list(field.magnitudes.min, field.magnitudes.max));
    }
    set(table, "footprint", lua_footprint(field.footprint, folder));
    if (!in_tracer && !field.completeness.empty()) {
        set(table, "completeness", completeness);
    }
    for (const auto& [quantity, member] : field_values()) {
        if (field.*member) {
            set(table, quantity.name, lua_value(*(field.*member), member != &Field::fitted_width));
        }
    }
    if (field.faint_width && !field.fitted_width) {
        set(table, "faint_width", lua(*field.faint_width));
    }
    for (const SelectionFactor& factor : field.factors) {
        if (factor.setting) {
            set(table, factor.key, *factor.setting);
        }
    }
    return table;
}

std::string format_rows(const Rows& rows) {
    std::string text;
    for (const std::string& title : rows.titles) {
        // Without a unit, a small field's degrees could pass for radians.
        const bool angle = title == "l" || title == "b" || title == "lon" || title == "lat";
        text += fmt::format("{}{}{}", text.empty() ? "" : ",", title, angle ? " (deg)" : "");
    }
    for (std::size_t row = 0; row < rows.size(); ++row) {
        fmt::format_to(std::back_inserter(text), "\n{}", fmt::join(rows[row], ","));
    }
    return text + '\n';
}

/// Puts a file's name in the place of each map and table, or else the table's rows.
void name_files(ScriptValue& value, const std::string& key, const std::filesystem::path& folder,
                const WriteTable& write, bool all) {
    for (ScriptValue& item : value.items) {
        name_files(item, key, folder, write, all);
    }
    if (const auto entry = value.fields.find("map"); entry != value.fields.end() && !all) {
        const auto* const own = std::any_cast<Shared<SkyMap>>(&entry->second.data);
        const bool in_file = own != nullptr && !own->file.empty();
        if (const auto nside = in_file ? (*own)->file_nside : std::nullopt) {
            set(value, "nside", lua(*nside));
        }
        if (const auto nested = in_file ? (*own)->file_nested : std::nullopt) {
            set(value, "nested", lua_truth(*nested));
        }
    }
    for (auto& [own_key, entry] : value.fields) {
        name_files(entry, own_key, folder, write, all);
    }
    const auto* const rows = std::any_cast<Shared<Rows>>(&value.data);
    const auto* const map = std::any_cast<Shared<SkyMap>>(&value.data);
    if (rows == nullptr && map == nullptr) {
        return;
    }
    std::string file = rows != nullptr ? rows->file : map->file;
    if (write && (all || file.empty())) {
        file = write(key, rows != nullptr ? format_rows(**rows) : format_map_file(**map));
    }
    ScriptValue named = file.empty() ? lua_list() : lua_path(file, folder);
    if (file.empty() && (map != nullptr || key == "table")) {
        throw InputError(fmt::format("a survey file cannot hold a {} that is in no file", key));
    }
    for (std::size_t row = 0; file.empty() && row < (*rows)->size(); ++row) {
        named.items.push_back(lua_each((**rows)[row], [](double cell) { return lua(cell); }));
    }
    named.line = value.line;
    value = std::move(named);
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
std::string lua_text(const ScriptValue& value, std::size_t indent, bool quoted_keys = false) {
    if (value.type != "table") {
        return value.number             ? fmt::format("{}", *value.number)
               : value.type == "string" ? lua_string(value.text)
                                        : value.text;
    }
    std::vector<std::string> entries(value.items.size());
    std::ranges::transform(value.items, entries.begin(),
                           [&](auto& item) { return lua_text(item, indent + 2); });
    for (const auto* entry : in_order(value)) {
        // A tracer's name may have a hyphen, or be one of Lua's own words.
        const std::string& key = entry->first;
        entries.push_back((quoted_keys ? "[" + lua_string(key) + "]" : key) + " = " +
                          lua_text(entry->second, indent + 2, key == "ratios"));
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

void set(ScriptValue& table, const std::string& key, ScriptValue value) {
    value.line = static_cast<int>(table.fields.size());
    table.fields[key] = std::move(value);
}

ScriptValue lua(const Frame& frame) {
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
    if (survey.sun_height != 0) {
        set(globals, "sun_height", lua(survey.sun_height));
    }
    if (!survey.clumps.empty()) {
        set(globals, "clumps", lua_clumps(survey));
    }
    set(globals, "fields",
        lua_each(survey.fields, [&](const Field& field) { return lua_field(field, folder); }));
    set(globals, "components", lua_each(survey.components, lua_component));
    return globals;
}

std::string format_survey_file(const Survey& survey, const std::filesystem::path& folder,
                               const WriteTable& write, bool all) {
    for (const Field& field : survey.fields) {
        if (!std::ranges::all_of(field.factors, [](auto& one) { return one.setting != nullptr; })) {
            throw InputError(
                fmt::format("a survey file cannot hold the function that selects {}", field.name));
        }
    }
    ScriptValue globals = tables_of(without_usual_bounds(survey), folder);
    name_files(globals, "", folder, write, all);
    std::string text = "-- milkyway_separation survey 1\n";
    for (const auto* entry : in_order(globals)) {
        text += fmt::format("\n{} = {}\n", entry->first, lua_text(entry->second, 0));
    }
    return text;
}

std::string format_survey_file(const Survey& survey, const std::filesystem::path& folder) {
    return format_survey_file(survey, folder, {}, false);
}

}  // namespace mws::survey
