#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numbers>
#include <span>

#include "separation/input/lua_names.hpp"
#include "separation/input/parameter_file.hpp"

namespace mws {
namespace {

/// A value with everything that the text format says about it.
struct WrittenValue {
    double value;
    double step;
    double min;
    double max;
    double free;
};

/// The text format has no way to leave a bound out, so those of the usual searches stand in.
WrittenValue written_value(double value, const SearchRange& range, double min, double max) {
    constexpr double usual_step = 1e-5;
    return {value, range.step.value_or(usual_step), range.min.value_or(std::min(min, value)),
            range.max.value_or(std::max(max, value)), range.free ? 1.0 : 0.0};
}

/// The five lines of a group: values, steps, minima, maxima and flags.
std::string text_group(std::string_view key, std::string_view prefix, std::string_view flag,
                       std::initializer_list<WrittenValue> values) {
    const std::string size = values.size() > 1 ? fmt::format("[{}]", values.size()) : "";
    const auto line = [&](std::string_view start, std::string_view end,
                          double WrittenValue::*part) {
        std::string text = fmt::format("{}{}{}:", start, end, size);
        for (const WrittenValue& value : values) {
            text += fmt::format(" {},", value.*part);
        }
        text.back() = '\n';
        return text;
    };
    return line(key, "", &WrittenValue::value) + line(prefix, "_step", &WrittenValue::step) +
           line(prefix, "_min", &WrittenValue::min) + line(prefix, "_max", &WrittenValue::max) +
           line(flag, "", &WrittenValue::free);
}

std::string text_background(const Model& model, const SearchSpace& search) {
    const Background& background = model.background;
    const bool disk = model.generation == Generation::disk;
    const SearchRange fixed{.free = false};
    const std::string weight =
        disk
            ? "number_parameters: 4\n" +
                  text_group("background_weight", "background_weight", "optimize_background_weight",
                             {written_value(background.weight, search[0], 0.8, 1)})
            : fmt::format("parameters_version: 0.04\nnumber_parameters: 4\nbackground_weight: {}\n",
                          background.weight);
    return weight + text_group("background_parameters", "background", "optimize_parameter",
                               {written_value(background.inner, fixed, 0, 3),
                                written_value(background.q, search[disk ? 1 : 0], 0.25, 1.75),
                                written_value(background.r0, disk ? fixed : search[1], 1, 30),
                                written_value(background.outer, fixed, 0.1, 3)});
}

std::string text_stream(const Stream& stream, const SearchRange* search, const Range& mu) {
    constexpr double turn = 2 * std::numbers::pi;
    return text_group("stream_weight", "stream_weight", "optimize_weight",
                      {written_value(stream.epsilon, search[0], -20, 20)}) +
           text_group("stream_parameters", "stream", "optimize_parameter",
                      {written_value(stream.mu, search[1], mu.min, mu.max),
                       written_value(stream.r, search[2], 2, 72),
                       written_value(stream.theta, search[3], -turn, turn),
                       written_value(stream.phi, search[4], -turn, turn),
                       written_value(stream.sigma, search[5], 0.1, 25)});
}

std::array<std::pair<std::string_view, Range>, 3> named_ranges(const Area& area) {
    return {{{"r", area.magnitude}, {"mu", area.mu}, {"nu", area.nu}}};
}

std::string text_area(const Area& area, std::string_view suffix) {
    std::string text;
    for (const auto& [axis, range] : named_ranges(area)) {
        text += fmt::format("{}{}: {}, {}, {}\n", axis, suffix, range.min, range.max, range.steps);
    }
    return text;
}

std::string text_parameters(const Model& model, const SearchSpace& search) {
    std::string text = text_background(model, search);
    text += fmt::format("number_streams: {}, 5\n", model.streams.size());
    for (std::size_t index = 0; index < model.streams.size(); ++index) {
        text +=
            text_stream(model.streams[index], &search[background_values + index * stream_values],
                        model.areas.front().mu);
    }
    text += fmt::format("convolve: {}\nsgr_coordinates: 0\n{}wedge: {}\n", model.convolve,
                        model.generation == Generation::classic ? "aux_bg_profile: 0\n" : "",
                        model.wedge);
    text += text_area(model.areas.front(), "[min,max,steps]");
    text += fmt::format("number_cuts: {}\n", model.areas.size() - 1);
    for (const Area& cut : std::span(model.areas).subspan(1)) {
        text += text_area(cut, "_cut[min,max,steps][3]");
    }
    return text;
}

using OptionalValues = std::vector<std::optional<double>>;

std::string lua_table(std::span<const std::string_view> keys, const std::optional<double>* values) {
    std::string text = "{";
    for (const std::string_view key : keys) {
        if (const std::optional<double>& value = *values++) {
            // With a point or an exponent, so that Lua does not read it as an integer.
            text += fmt::format(" {} = {:#},", key, *value);
        }
    }
    return text + " }";
}

std::string lua_streams(const OptionalValues& values) {
    std::string text = "streams = {\n";
    for (std::size_t at = background_values; at < values.size(); at += stream_values) {
        text += fmt::format("  {},\n", lua_table(lua_stream_keys, &values[at]));
    }
    return text + "}";
}

/// The tables of an mwtao search file. Equal bounds hold a value fixed.
std::string lua_search(const Model& model, const SearchSpace& search) {
    const Vector vector = vector_of(model);
    std::string text = "start = { background = background, streams = streams }\n";
    for (const auto& [name, member] : {std::pair{"min", &SearchRange::min},
                                       {"max", &SearchRange::max},
                                       {"step", &SearchRange::step}}) {
        OptionalValues values;
        for (std::size_t index = 0; index < vector.size(); ++index) {
            const bool pinned = !search[index].free && member != &SearchRange::step;
            values.push_back(pinned ? vector[index] : search[index].*member);
        }
        text += fmt::format("{} = {{ background = {}, {} }}\n", name,
                            lua_table(lua_background_keys(model.generation), values.data()),
                            lua_streams(values));
    }
    return text;
}

std::string lua_parameters(const Model& model, const SearchSpace& search) {
    const bool disk = model.generation == Generation::disk;
    const Background& b = model.background;
    const std::string_view keys[] = {
        "epsilon", "q", "r0", disk ? "innerPower" : "alpha", disk ? "outerPower" : "delta",
        "a",       "b", "c"};
    const OptionalValues background{b.weight, b.q, b.r0, b.inner, b.outer, b.a, b.b, b.c};
    const Vector vector = vector_of(model);
    std::string text = fmt::format("wedge = {}\nconvolve = {}\nbackground = {}\n{}\narea = {{\n",
                                   model.wedge, model.convolve, lua_table(keys, background.data()),
                                   lua_streams({vector.begin(), vector.end()}));
    for (const Area& area : model.areas) {
        text += "  {";
        for (const auto& [axis, range] : named_ranges(area)) {
            text += fmt::format(" {0}_min = {1}, {0}_max = {2}, {0}_steps = {3},", axis, range.min,
                                range.max, range.steps);
        }
        text += " },\n";
    }
    text += "}\n";
    return search == SearchSpace(search.size()) ? text : text + lua_search(model, search);
}

}  // namespace

std::string format_parameter_file(const ParameterFile& file) {
    SearchSpace search = file.search;
    search.resize(vector_size(file.model));
    const Background& background = file.model.background;
    const bool quadratic = background.a != 0 || background.b != 0 || background.c != 0;
    return quadratic ? lua_parameters(file.model, search) : text_parameters(file.model, search);
}

}  // namespace mws
