#include "separation/workunit/formats/lua_parameters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "separation/input/lua/named_value.hpp"
#include "separation/input/tables/row_reader.hpp"
#include "separation/workunit/formats/generation_choice.hpp"
#include "separation/workunit/formats/lua_names.hpp"

namespace mws {
namespace {

Generation implied_generation(const NamedValue& background) {
    const bool disk =
        background.has("epsilon") && !background.has("alpha") && !background.has("delta");
    return disk ? Generation::disk : Generation::classic;
}

Background background_from(const NamedValue& table, Generation generation) {
    // The file's own generation spells the exponents, also where --model chooses the other.
    std::vector<std::string_view> keys;
    keys.reserve(background_members.size());
    for (const BackgroundMember& one : background_members) {
        keys.push_back(one.script_key(implied_generation(table)));
    }
    table.allow_only(keys);
    const std::vector<std::string_view> needed = lua_background_keys(generation);
    Background background{.weight = 0};
    for (std::size_t at = 0; at < keys.size(); ++at) {
        if (table.has(keys[at]) || std::ranges::count(needed, keys[at]) > 0) {
            background.*background_members[at].member = table.number(keys[at]);
        }
    }
    return background;
}

Stream stream_from(const NamedValue& table) {
    table.allow_only(lua_stream_keys());
    Stream stream;
    for (const auto& field : stream_fields()) {
        stream.*field.member = table.number(field.name);
    }
    return stream;
}

Area area_from(const NamedValue& table) {
    constexpr std::string_view keys[] = {"r_min",    "r_max",  "r_steps", "mu_min",  "mu_max",
                                         "mu_steps", "nu_min", "nu_max",  "nu_steps"};
    table.allow_only(keys);
    Area area;
    for (const AreaSide& side : area_sides) {
        const std::string axis(side.key);
        area.*side.member = {table.number(axis + "_min"), table.number(axis + "_max"),
                             table.whole(axis + "_steps", 1, limits::steps)};
        table.check(side.fault(area.*side.member));
    }
    return area;
}

/// Fills one member of every range from a search file's `min`, `max` or `step`.
void read_search_table(const NamedValue& table, std::optional<double> SearchRange::* member,
                       ParameterFile& file) {
    constexpr std::string_view parts[] = {"background", "streams"};
    table.allow_only(parts);
    auto range = file.search.begin();
    const auto read = [&](const NamedValue& part, std::span<const std::string_view> keys) {
        for (const std::string_view key : keys) {
            if (part.has(key)) {
                (*range).*member = part.number(key);
                if (!std::isfinite(part.number(key))) {
                    part.check(fmt::format("{} is {}", key, part.number(key)));
                }
            }
            ++range;
        }
    };
    constexpr std::string_view background_keys[] = {"epsilon", "q", "r0"};
    table.table("background").allow_only(background_keys);
    read(table.table("background"), lua_background_keys(file.model.generation));
    const auto streams = table.list("streams", limits::streams);
    if (streams.size() != file.model.streams.size()) {
        table.check(fmt::format("has {} streams, but the model has {}", streams.size(),
                                file.model.streams.size()));
    }
    for (const NamedValue& stream : streams) {
        stream.allow_only(lua_stream_keys());
        read(stream, lua_stream_keys());
    }
}

void read_search_space(const NamedValue& globals, ParameterFile& file) {
    for (const auto& [key, member] : {std::pair{"min", &SearchRange::min},
                                      {"max", &SearchRange::max},
                                      {"step", &SearchRange::step}}) {
        if (globals.has(key)) {
            read_search_table(globals.table(key), member, file);
        }
    }
    for (SearchRange& range : file.search) {
        range.free = !range.min || range.min != range.max;
    }
}

}  // namespace

ParameterFile parameters_from(const std::string& name, const ScriptResult& script,
                              const ModelOptions& options, const Warn& warn) {
    const NamedValue globals(name, "", script.globals);
    const bool is_search = globals.has_table("start") && globals.table("start").has("background");
    const NamedValue values =
        is_search && !globals.has("background") ? globals.table("start") : globals;

    ParameterFile file;
    Model& model = file.model;
    model.wedge = globals.whole("wedge", 0, limits::wedge);
    if (globals.has("convolve")) {
        model.convolve = globals.whole("convolve", 1, limits::convolve);
    }
    if (constexpr double sun = 8.5; globals.number_or("sun_r0", sun) != sun) {
        warn(fmt::format("{}: sun_r0 is ignored; the Sun is always at {} kpc", name, sun));
    }
    // A bad vector in a bundle must not stop the others, even if it is the first.
    const bool check_values = !script.mapped_bundle;
    const NamedValue background = values.table("background");
    model.generation = choose_generation(name, implied_generation(background), options, warn);
    model.background = background_from(background, model.generation);
    if (model.generation == Generation::disk && model.background.r0 != Background{}.r0) {
        warn(fmt::format("{}: r0 is {}, but has no effect: a disk model always uses {}", name,
                         model.background.r0, Background{}.r0));
    }
    background.check(check_values ? background_fault(model.background, model.generation) : Fault());
    for (const NamedValue& stream : values.list("streams", limits::streams)) {
        model.streams.push_back(stream_from(stream));
        stream.check(check_values ? stream_fault(model.streams.back()) : Fault());
    }
    for (const NamedValue& area : globals.list("area", 1 + limits::cuts)) {
        model.areas.push_back(area_from(area));
    }
    file.search.resize(vector_size(model));
    if (is_search) {
        read_search_space(globals, file);
    }
    return file;
}

}  // namespace mws
