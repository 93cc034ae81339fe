#include "separation/input/footprint_reader.hpp"

#include <fmt/format.h>

#include "separation/input/mask_file.hpp"
#include "separation/input/star_rows.hpp"
#include "separation/input/tables/number_column.hpp"

namespace mws::survey {
namespace {

/// Its keys are checked by the caller.
Box box_from(const NamedValue& table) {
    Box box{{table.at("lon_min", 0).number(), table.at("lon_max", 1).number()},
            {table.at("lat_min", 2).number(), table.at("lat_max", 3).number()}};
    // From 330 to 30, a box runs through 0. One that would span over half a turn may be a slip.
    if (Interval& longitude = box.longitude;
        longitude.width() <= -180 && longitude.max >= 0 && longitude.min < 360) {
        longitude.min -= 360;
    }
    table.check(box_fault(box));
    return box;
}

std::vector<Box> boxes_from(const NamedValue& list) {
    std::vector<Box> boxes;
    for (const NamedValue& box : list.items(limits::boxes)) {
        box.allow_only({"lon_min", "lon_max", "lat_min", "lat_max"}, 4);
        boxes.push_back(box_from(box));
    }
    return boxes;
}

Rows places_in(Table& table, bool circles, std::size_t most) {
    const StarRequest request{.model = StarRequest::Model::places,
                              .option = "titles",
                              .example = "l, b and radius, or ra, dec and radius",
                              .whole_rows = true};
    const StarListeners listeners;
    StarRows places(table, request, listeners);
    Rows made{places.columns().frame_assumed ? std::vector<std::string>{"lon", "lat"}
                                             : std::vector<std::string>{"l", "b"}};
    std::optional<NumberColumn> radius;
    if (circles) {
        radius = NumberColumn::require(table, "radius", Unit::Dimension::angle, 2);
        made.titles.emplace_back("radius");
    }
    while (places.next()) {
        if (made.size() == most) {
            table.refuse(fmt::format("there are more rows than the limit of {}", most));
        }
        made.cells.insert(made.cells.end(), {places.star().l, places.star().b});
        if (radius) {
            made.cells.push_back(radius->value(1e-9, 180));
        }
    }
    return made;
}

bool has_shape(const NamedValue& table) {
    return table.has("circles") || table.has("polygon") || table.has("map");
}

/// `usual` is its frame, unless it or its file gives one.
Shape shape_from(const NamedValue& table, const Frame& usual, const NamedFiles& files) {
    Shape shape{frame_in(table).value_or(usual)};
    if (table.has("boxes")) {
        shape.boxes = boxes_from(table.at("boxes"));
    }
    for (const auto& [key, rows] :
         {std::pair{"circles", &shape.circles}, {"polygon", &shape.polygon}}) {
        if (table.has(key)) {
            *rows = places_from(table.at(key), rows == &shape.circles, files);
            shape.frame = (*rows)->titles[0] == "l" ? Frame{} : shape.frame;
        }
    }
    if (table.has("map")) {
        std::tie(shape.map, shape.frame) = files.map(table, {0, 1});
    } else if (table.has("nside") || table.has("nested")) {
        table.check("nside and nested are for a `map`, or for a footprint's `pixels`");
    }
    table.check(in_file(shape.circles.file + shape.polygon.file, shape_fault(shape)));
    return shape;
}

Footprint mask_from(const NamedValue& table, const NamedFiles& files) {
    const NamedValue given = table.at("pixels");
    const auto& masks = files.sources().masks;
    Footprint footprint{frame_in(table).value_or(Frame{})};
    if (!given.is("table") && !masks.contains(given.text())) {
        footprint = files.from_file(
            given, [&](const auto& path) { return read_mask_file(path, grid_in(table)); });
        footprint.pixel_file = files.path_of(given);
        return footprint;
    }
    footprint.nside = table.whole("nside", 1, limits::nside);
    // It has no default, since the wrong order gives a mask that looks as good as any.
    footprint.nested = table.at("nested").truth();
    if (!given.is("table")) {
        footprint.pixel_file = files.path_of(given);
        footprint.pixels = masks.at(given.text());
        return footprint;
    }
    std::vector<std::uint32_t> pixels;
    for (const NamedValue& pixel : given.items(limits::pixels)) {
        pixels.push_back(pixel.whole(0, 12 * footprint.nside * footprint.nside - 1));
    }
    footprint.pixels = std::make_shared<const std::vector<std::uint32_t>>(std::move(pixels));
    return footprint;
}

/// `usual` is the frame of a cut that gives none.
void add_cuts(const NamedValue& list, const Frame& usual, const NamedFiles& files,
              Footprint& footprint) {
    for (const NamedValue& cut : list.items(limits::boxes)) {
        if (has_shape(cut) || cut.has("boxes")) {
            cut.allow_only({"frame", "boxes", "circles", "polygon", "map", "nside", "nested"});
            footprint.other_cuts.push_back(shape_from(cut, usual, files));
            continue;
        }
        cut.allow_only(
            {"lon_min", "lon_max", "lat_min", "lat_max", "frame", "circles", "polygon", "map"}, 4);
        if (cut.has("frame") || footprint.boxes.empty()) {
            footprint.other_cuts.push_back({frame_in(cut).value_or(usual), {box_from(cut)}});
            cut.check(shape_fault(footprint.other_cuts.back()));
        } else {
            footprint.cuts.push_back(box_from(cut));
        }
    }
}

}  // namespace

Shared<Rows> places_from(const NamedValue& given, bool circles, const NamedFiles& files) {
    const std::size_t most = circles ? limits::circles : limits::corners;
    std::vector<std::string> keys{"lon", "lat", "radius"};
    keys.resize(circles ? 3 : 2);
    return files.rows(given, {keys, most, table_request({StarRequest::Model::places}),
                              [&](Table& table) { return places_in(table, circles, most); }});
}

Footprint footprint_from(const NamedValue& table, const NamedFiles& files) {
    const bool boxed = !has_shape(table) && !table.has("pixels") && !table.has("nside");
    table.allow_only(
        {"frame", "boxes", "circles", "polygon", "map", "pixels", "nside", "nested", "cuts"},
        boxed ? 3 : 0);
    Footprint footprint;
    if (table.has("pixels") && (has_shape(table) || table.has("boxes"))) {
        table.check("it has both pixels and another shape");
    } else if (has_shape(table)) {
        const Shape shape = shape_from(table, {}, files);
        footprint = {.frame = shape.frame,
                     .circles = shape.circles,
                     .polygon = shape.polygon,
                     .map = shape.map};
    } else if (!boxed) {
        footprint = mask_from(table, files);
    } else {
        footprint = {
            table.has("frame") || table.size() > 0 ? frame_from(table.at("frame", 0)) : Frame{},
            boxes_from(table.at("boxes", 1))};
    }
    if (table.has("cuts") || table.size() > 2) {
        add_cuts(table.at("cuts", 2), frame_in(table).value_or(footprint.frame), files, footprint);
    }
    return footprint;
}

}  // namespace mws::survey
