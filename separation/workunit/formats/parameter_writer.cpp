#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "separation/input/parameter_file.hpp"
#include "separation/model/parameters.hpp"
#include "separation/workunit/formats/lua_names.hpp"
#include "separation/workunit/formats/text_groups.hpp"
#include "separation/workunit/formats/text_parameters.hpp"

namespace mws {
namespace {

/// The text format wants a step and bounds for every value, also for those that no vector holds.
constexpr double usual_step = 1e-5;

/// The five lines of a group. `rows` and `ranges` are those of the component's `fields`.
template <class Kind>
std::string text_group(const TextGroup<Kind>& group, const Kind& component,
                       std::span<const ValueSlot<Kind>> fields, std::span<const Parameter> rows,
                       std::span<const SearchRange> ranges) {
    const std::string size =
        group.members.size() > 1 ? fmt::format("[{}]", group.members.size()) : "";
    std::array lines{
        fmt::format("{}{}:", group.key, size), fmt::format("{}_step{}:", group.prefix, size),
        fmt::format("{}_min{}:", group.prefix, size), fmt::format("{}_max{}:", group.prefix, size),
        fmt::format("{}{}:", group.flag, size)};
    for (const auto member : group.members) {
        const double value = component.*member;
        std::array numbers{value, usual_step, value, value, 0.0};
        const std::size_t at =
            std::ranges::find(fields, member, &ValueSlot<Kind>::member) - fields.begin();
        if (at < fields.size()) {
            numbers = {value, ranges[at].step.value_or(usual_step), rows[at].bound.min,
                       rows[at].bound.max, rows[at].free ? 1.0 : 0.0};
        }
        for (std::size_t line = 0; line < lines.size(); ++line) {
            lines[line] += fmt::format(" {},", numbers[line]);
        }
    }
    std::string text;
    for (std::string& line : lines) {
        line.back() = '\n';
        text += line;
    }
    return text;
}

std::string text_area(const Area& area, std::string_view suffix) {
    std::string text;
    for (const AreaSide& side : area_sides) {
        const auto [min, max, steps] = area.*side.member;
        text += fmt::format("{}{}: {}, {}, {}\n", side.key, suffix, min, max, steps);
    }
    return text;
}

std::string text_parameters(const Model& model, const SearchSpace& search) {
    const bool classic = model.generation == Generation::classic;
    const ParameterTable table = parameter_table(model, search);
    const std::vector<ComponentRows> rows = components_of(table);
    std::string text = classic ? "parameters_version: 0.04\n" : "";
    text += "number_parameters: 4\n";
    for (const auto& group : background_groups()) {
        const std::string lines =
            text_group(group, model.background, background_fields(model.generation),
                       rows[0].of(table), rows[0].of(search));
        // The lines that would follow the weight are what tells the generations apart.
        text +=
            classic && group.members.size() == 1 ? lines.substr(0, lines.find('\n') + 1) : lines;
    }
    text += fmt::format("number_streams: {}, 5\n", model.streams.size());
    for (std::size_t index = 0; index < model.streams.size(); ++index) {
        for (const auto& group : stream_groups()) {
            text += text_group(group, model.streams[index], stream_fields(),
                               rows[index + 1].of(table), rows[index + 1].of(search));
        }
    }
    text += fmt::format("convolve: {}\nsgr_coordinates: 0\n{}wedge: {}\n", model.convolve,
                        classic ? "aux_bg_profile: 0\n" : "", model.wedge);
    text += text_area(model.areas.front(), "[min,max,steps]");
    text += fmt::format("number_cuts: {}\n", model.areas.size() - 1);
    for (const Area& cut : std::span(model.areas).subspan(1)) {
        text += text_area(cut, "_cut[min,max,steps][3]");
    }
    return text;
}

using OptionalValues = std::vector<std::optional<double>>;

std::string lua_table(std::span<const std::string_view> keys,
                      std::span<const std::optional<double>> values) {
    std::string text = "{";
    for (std::size_t at = 0; at < keys.size(); ++at) {
        if (values[at]) {
            // With a point or an exponent, so that Lua does not read it as an integer.
            text += fmt::format(" {} = {:#},", keys[at], *values[at]);
        }
    }
    return text + " }";
}

std::string lua_streams(const ParameterTable& table, const OptionalValues& values) {
    std::string text = "streams = {\n";
    for (const ComponentRows& rows : components_of(table)) {
        if (rows.first > 0) {
            text += fmt::format("  {},\n", lua_table(lua_stream_keys(), rows.of(values)));
        }
    }
    return text + "}";
}

/// The tables of an mwtao search file. Equal bounds hold a value fixed.
std::string lua_search(const Model& model, const ParameterTable& table, const SearchSpace& search) {
    std::string text = "start = { background = background, streams = streams }\n";
    for (const auto& [name, member] : {std::pair{"min", &SearchRange::min},
                                       {"max", &SearchRange::max},
                                       {"step", &SearchRange::step}}) {
        OptionalValues values;
        for (std::size_t index = 0; index < table.size(); ++index) {
            const bool pinned = !table[index].free && member != &SearchRange::step;
            values.push_back(pinned ? table[index].value : search[index].*member);
        }
        text += fmt::format("{} = {{ background = {}, {} }}\n", name,
                            lua_table(lua_background_keys(model.generation), values),
                            lua_streams(table, values));
    }
    return text;
}

std::string lua_parameters(const Model& model, const SearchSpace& search) {
    const ParameterTable table = parameter_table(model, search);
    std::vector<std::string_view> keys;
    OptionalValues background;
    for (const BackgroundMember& one : background_members) {
        keys.push_back(one.script_key(model.generation));
        background.emplace_back(model.background.*one.member);
    }
    const Vector vector = vector_of(model);
    std::string text = fmt::format("wedge = {}\nconvolve = {}\nbackground = {}\n{}\narea = {{\n",
                                   model.wedge, model.convolve, lua_table(keys, background),
                                   lua_streams(table, {vector.begin(), vector.end()}));
    for (const Area& area : model.areas) {
        text += "  {";
        for (const AreaSide& side : area_sides) {
            const auto [min, max, steps] = area.*side.member;
            text += fmt::format(" {0}_min = {1}, {0}_max = {2}, {0}_steps = {3},", side.key, min,
                                max, steps);
        }
        text += " },\n";
    }
    text += "}\n";
    return search == SearchSpace(search.size()) ? text : text + lua_search(model, table, search);
}

}  // namespace

std::string format_parameter_file(const ParameterFile& file, bool flags_known) {
    SearchSpace search = file.search;
    search.resize(vector_size(file.model));
    const Background& background = file.model.background;
    const bool quadratic = background.a != 0 || background.b != 0 || background.c != 0;
    const std::string text =
        quadratic ? lua_parameters(file.model, search) : text_parameters(file.model, search);
    // At the end, where the original has stopped reading.
    return flags_known ? fmt::format("{}{}{}{}\n", text, quadratic ? "--" : "#", flags_remark,
                                     name_of(flags_of(file.model)))
                       : text;
}

}  // namespace mws
