// From a script's tables to a survey.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "separation/input/mask_file.hpp"
#include "separation/input/script_tables.hpp"
#include "separation/input/tables/row_reader.hpp"
#include "separation/model/parameters/values.hpp"

namespace mws::survey {
namespace {

Interval pair_from(const NamedValue& table, std::string_view first, std::string_view second) {
    table.allow_only({first, second}, 2);
    return {table.at(first, 0).number(), table.at(second, 1).number()};
}

GalacticAngles angles_from(const NamedValue& table) {
    const auto [l, b] = pair_from(table, "l", "b");
    return {l, b};
}

/// Takes the keys beside a value, or beside a list of them.
void read_keys(const NamedValue& table, std::size_t unkeyed, Value& value) {
    table.allow_only({"value", "min", "max", "fixed", "prior"}, unkeyed);
    value.min = table.has("min") ? table.number("min") : value.min;
    value.max = table.has("max") ? table.number("max") : value.max;
    value.fixed = table.has("fixed") ? table.at("fixed").truth() : value.fixed;
    if (table.has("prior")) {
        const auto [mean, sigma] = pair_from(table.at("prior"), "mean", "sigma");
        value.prior = {mean, sigma};
    }
}

Value value_from(const NamedValue& given, Value value = {}) {
    if (given.is("table")) {
        read_keys(given, 1, value);
    }
    value.value = (given.is("table") ? given.at("value", 0) : given).number();
    return value;
}

void read_values(const NamedValue& table, const Quantity& quantity, Component& component) {
    const std::size_t size = quantity.size(component.stream_frame);
    if (!table.has(quantity.name) && quantity.usual) {
        component.values.insert(component.values.end(), size, {*quantity.usual});
        return;
    }
    const NamedValue given = table.at(quantity.name);
    const bool listed = given.size() > 1;
    if (listed && given.size() != size) {
        given.check(size == 1 ? "has several values; it needs a number, or { value, min =, max =, "
                                "fixed =, prior = }"
                              : fmt::format("has {} values; it needs 1 or {}", given.size(), size));
    }
    Value shared;
    if (listed) {
        read_keys(given, size, shared);
    }
    for (std::size_t at = 0; at < size; ++at) {
        const NamedValue own = listed ? given.item(at) : given;
        component.values.push_back(value_from(own, shared));
        own.check(value_fault(quantity, size == 1 ? 0 : at + 1, component.values.back()));
    }
}

Component component_from(const NamedValue& table, const Kinds& kinds) {
    Component component;
    const std::string kind = table.at("kind").text();
    try {
        component.kind = kind_named(kind, kinds);
    } catch (const InputError& choices) {
        table.check(fmt::format("there is no kind {}; {}", excerpt(kind), choices.what()));
    }
    component.name = table.has("name") ? table.at("name").text() : kind;
    std::vector<std::string_view> keys{"name", "kind"};
    if (component.kind->has_splines()) {
        keys.insert(keys.end(), {"pole", "origin", "knots", "smoothness"});
    }
    for (const Quantity& quantity : component.kind->quantities) {
        keys.push_back(quantity.name);
    }
    table.allow_only(keys);
    if (component.kind->has_splines()) {
        component.stream_frame = {angles_from(table.at("pole")),
                                  angles_from(table.at("origin")),
                                  {},
                                  table.number_or("smoothness", 1)};
        for (const NamedValue& knot : table.at("knots").items(limits::knots)) {
            component.stream_frame.knots.push_back(knot.number());
        }
    }
    for (const Quantity& quantity : component.kind->quantities) {
        read_values(table, quantity, component);
    }
    table.check(component_fault(component));
    return component;
}

Frame frame_from(const NamedValue& given) {
    if (given.has("stripe")) {
        given.allow_only({"stripe"});
        return {Frame::Type::stripe, given.whole("stripe", 0, limits::wedge)};
    }
    if (given.is("table")) {
        given.allow_only({"pole", "origin", "stripe"});
        return {Frame::Type::great_circle, 0, angles_from(given.at("pole")),
                angles_from(given.at("origin"))};
    }
    if (given.text() != "galactic" && given.text() != "equatorial" && given.text() != "icrs") {
        given.check(
            R"(it must be "galactic", "equatorial", { stripe = N } or { pole =, origin = })");
    }
    return {given.text() == "galactic" ? Frame::Type::galactic : Frame::Type::equatorial};
}

std::vector<Box> boxes_from(const NamedValue& list) {
    std::vector<Box> boxes;
    for (const NamedValue& box : list.items(limits::boxes)) {
        box.allow_only({"lon_min", "lon_max", "lat_min", "lat_max"}, 4);
        boxes.push_back({{box.at("lon_min", 0).number(), box.at("lon_max", 1).number()},
                         {box.at("lat_min", 2).number(), box.at("lat_max", 3).number()}});
        // From 330 to 30, a box runs through 0. One that would span over half a turn may be a slip.
        if (Interval& longitude = boxes.back().longitude;
            longitude.width() <= -180 && longitude.max >= 0 && longitude.min < 360) {
            longitude.min -= 360;
        }
        box.check(box_fault(boxes.back()));
    }
    return boxes;
}

class FieldReader {
public:
    FieldReader(const std::filesystem::path& folder, const Sources& sources)
        : folder_(folder), sources_(sources) {}

    [[nodiscard]] Field read(const NamedValue& table, std::size_t number) const {
        table.allow_only({"name", "stars", "columns", "tracer", "magnitudes", "workunit",
                          "footprint", "completeness", "calibration", "faint_limit",
                          "faint_width"});
        Field field{table.has("name") ? table.at("name").text() : fmt::format("field{}", number),
                    table.has("stars") ? path_of(table.at("stars")) : ""};
        if (table.has("columns")) {
            field.columns = columns_from(table.at("columns"));
        }
        if (table.has("workunit") == table.has("footprint")) {
            table.check("it needs either a workunit or a footprint");
        }
        if (table.has("workunit")) {
            take_area(table.at("workunit"), field);
        } else {
            field.footprint = footprint_from(table.at("footprint"));
        }
        if (table.has("magnitudes") || !table.has("workunit")) {
            field.magnitudes = pair_from(table.at("magnitudes"), "min", "max");
        }
        read_selection(table, field);
        table.check(field_fault(field));
        return field;
    }

private:
    [[nodiscard]] std::string path_of(const NamedValue& name) const {
        name.check(name.text().empty() || name.text().find('\0') != std::string::npos
                       ? Fault("it is no file's name")
                       : Fault());
        return (folder_ / name.text()).string();
    }

    /// What is wrong with a file that the survey names also gets the line that names it.
    template <class Read>
    auto from_file(const NamedValue& name, Read read_file) const {
        const std::string path = path_of(name);
        try {
            return read_file(sources_.resolve(path));
        } catch (const InputError& error) {
            name.check(error.what());
            throw;
        }
    }

    static std::map<std::string, std::string> columns_from(const NamedValue& table) {
        constexpr std::string_view keys[] = {"l", "b", "ra", "dec", "magnitude", "distance"};
        table.allow_only(keys);
        std::map<std::string, std::string> columns;
        for (const std::string_view key : keys) {
            if (table.has(key)) {
                columns.emplace(key, table.at(key).is("string")
                                         ? table.at(key).text()
                                         : std::to_string(table.whole(key, 1, 1 << 16)));
            }
        }
        table.check(columns_fault(columns));
        return columns;
    }

    void take_area(const NamedValue& name, Field& field) const {
        const Field own =
            field_of(from_file(name, [&](const auto& path) {
                         return read_parameter_file(path, {.modfit = true}, [](auto&) {});
                     }).model);
        field.footprint = own.footprint;
        field.magnitudes = own.magnitudes;
    }

    [[nodiscard]] Footprint footprint_from(const NamedValue& table) const {
        const bool masked = table.has("pixels") || table.has("nside");
        masked ? table.allow_only({"frame", "nside", "nested", "pixels"})
               : table.allow_only({"frame", "boxes", "cuts"}, 3);
        Footprint footprint;
        if (table.has("frame") || table.size() > 0) {
            footprint.frame = frame_from(table.at("frame", 0));
        }
        if (!masked) {
            footprint.boxes = boxes_from(table.at("boxes", 1));
            footprint.cuts = table.has("cuts") || table.size() > 2 ? boxes_from(table.at("cuts", 2))
                                                                   : footprint.cuts;
            return footprint;
        }
        const NamedValue given = table.at("pixels");
        if (!given.is("table") && !sources_.masks.contains(given.text())) {
            const PixelGrid grid{
                table.has("nside") ? std::optional(table.whole("nside", 1, limits::nside))
                                   : std::nullopt,
                table.has("nested") ? std::optional(table.at("nested").truth()) : std::nullopt,
                table.has("frame") ? std::optional(footprint.frame) : std::nullopt};
            footprint =
                from_file(given, [&](const auto& path) { return read_mask_file(path, grid); });
            footprint.pixel_file = path_of(given);
            return footprint;
        }
        footprint.nside = table.whole("nside", 1, limits::nside);
        // It has no default, since the wrong order gives a mask that looks as good as any.
        footprint.nested = table.at("nested").truth();
        if (!given.is("table")) {
            footprint.pixel_file = path_of(given);
            footprint.pixels = sources_.masks.at(given.text());
            return footprint;
        }
        std::vector<std::uint32_t> pixels;
        for (const NamedValue& pixel : given.items(limits::pixels)) {
            pixels.push_back(pixel.whole(0, 12 * footprint.nside * footprint.nside - 1));
        }
        footprint.pixels = std::make_shared<const std::vector<std::uint32_t>>(std::move(pixels));
        return footprint;
    }

    static void read_selection(const NamedValue& table, Field& field) {
        const NamedValue tracer = table.at("tracer");
        if (tracer.is("table")) {
            tracer.allow_only({"absolute_magnitude", "spread", "completeness"}, 2);
            field.tracer = {std::nullopt, tracer.at("absolute_magnitude", 0).number(),
                            tracer.at("spread", 1).number()};
        } else if (tracer.text() != "sdss_turnoff") {
            tracer.check(R"(it must be "sdss_turnoff" or { absolute_magnitude, spread })");
        }
        if (tracer.has("completeness") && table.has("completeness")) {
            table.check("both it and its tracer have a completeness");
        }
        if (const NamedValue& holder = tracer.has("completeness") ? tracer : table;
            holder.has_table("completeness")) {
            for (const NamedValue& point : holder.at("completeness").items(limits::boxes)) {
                const auto [magnitude, share] = pair_from(point, "magnitude", "share");
                field.completeness.push_back({magnitude, share});
            }
        } else if (holder.has("completeness")) {
            field.completeness = {{0, holder.number("completeness")}};
        }
        for (const auto& [key, member] : {std::pair{"calibration", &Field::calibration},
                                          {"faint_limit", &Field::faint_limit}}) {
            if (table.has(key)) {
                field.*member = value_from(table.at(key));
            }
        }
        if (table.has("faint_width")) {
            field.faint_width = table.number("faint_width");
        }
    }

    const std::filesystem::path& folder_;
    const Sources& sources_;
};

}  // namespace

Survey survey_from(const NamedValue& globals, const std::filesystem::path& folder,
                   const Sources& sources) {
    Survey survey;
    survey.sun_distance = globals.number_or("sun_distance", survey.sun_distance);
    std::set<std::string> names;
    const auto claim = [&](const NamedValue& table, const std::string& name) {
        table.check(names.insert(name).second ? Fault()
                                              : fmt::format("the name '{}' is used twice", name));
    };
    const FieldReader reader(folder, sources);
    for (const NamedValue& table : globals.list("fields", limits::fields)) {
        survey.fields.push_back(reader.read(table, survey.fields.size() + 1));
        claim(table, survey.fields.back().name);
    }
    for (const NamedValue& table : globals.list("components", limits::components)) {
        survey.components.push_back(component_from(table, sources.kinds));
        claim(table, survey.components.back().name);
    }
    globals.check(survey_fault(survey));
    return survey;
}

Survey read_survey_file(const std::filesystem::path& path, const Warn& warn,
                        const Sources& sources) {
    ModelFile file = read_model_file(path, {}, warn, sources);
    if (!std::holds_alternative<Survey>(file)) {
        refuse_input(path.string(), 0,
                     "this is a workunit's parameter file, and a survey is needed");
    }
    return std::get<Survey>(std::move(file));
}

}  // namespace mws::survey
