// From a script's tables to a survey.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "separation/input/field_reader.hpp"
#include "separation/input/tables/row_reader.hpp"
#include "separation/input/track_table.hpp"
#include "separation/model/parameters/values.hpp"

namespace mws::survey {
namespace {

void read_values(const NamedValue& table, const Quantity& quantity, Component& component) {
    const std::size_t size = quantity.size(component.stream_frame);
    if (!table.has(quantity.name) && quantity.usual) {
        component.values.insert(component.values.end(), size,
                                {.value = *quantity.usual, .fixed = quantity.held});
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

/// With the values that the table's keys ask for.
std::shared_ptr<const Kind> kind_from(const NamedValue& table, const Kinds& kinds) {
    const std::string name = table.at("kind").text();
    std::shared_ptr<const Kind> kind;
    try {
        kind = kind_named(name, kinds);
        Kind::Sizes given;
        for (const std::string& key : table.keys()) {
            given[key] = std::max<std::size_t>(1, table.at(key).size());
        }
        return kind->variant ? std::make_shared<const Kind>(kind->variant(given)) : kind;
    } catch (const InputError& error) {
        table.check(kind ? error.what()
                         : fmt::format("there is no kind {}; {}", excerpt(name), error.what()));
        throw;
    }
}

std::vector<std::string_view> keys_of(const Kind& kind) {
    std::vector<std::string_view> keys{"name", "kind"};
    if (kind.contaminant) {
        keys.insert(keys.end(), {"tracer", "knots"});
    } else if (kind.has_splines()) {
        keys.insert(keys.end(), {"pole", "origin", "knots", "smoothness", "along"});
    }
    for (const Quantity& quantity : kind.quantities) {
        keys.push_back(quantity.name);
    }
    std::ranges::copy_if(kind.options, std::back_inserter(keys), [&](const std::string& key) {
        return std::ranges::count(keys, key) == 0;
    });
    if (!kind.contaminant) {
        keys.emplace_back("ratios");
    }
    return keys;
}

void read_ratios(const NamedValue& table, Component& component) {
    if (table.table().size() > 0) {
        table.check("each ratio needs its tracer's name, as in { blue = 0.3 }");
    }
    for (const std::string& tracer : table.keys()) {
        const NamedValue given = table.at(tracer);
        Value& ratio = component.ratios[tracer] = value_from(given);
        ratio.fixed = ratio.fixed || ratio.value == 0;
        given.check(name_fault(tracer));
        given.check(value_fault(ratio_quantity(tracer, ratio.value), 0, ratio));
    }
}

void read_smoothness(const NamedValue& given, Component& component) {
    StreamFrame& frame = component.stream_frame;
    std::vector<std::string_view> splines;
    for (const Quantity& quantity : component.kind->quantities) {
        if (quantity.roughness) {
            splines.push_back(quantity.name);
        }
    }
    if (given.is("table")) {
        given.allow_only(splines);
        for (const std::string& spline : given.keys()) {
            frame.spline_smoothness[spline] = given.number(spline);
        }
        return;
    }
    frame.smoothness = given.number();
    // A 1 that is given must be told from the default, which a fit may change.
    for (std::size_t at = 0; frame.smoothness == 1 && at < splines.size(); ++at) {
        frame.spline_smoothness[std::string(splines[at])] = 1;
    }
}

Clumps clumps_from(const NamedValue& given) {
    if (given.is("boolean")) {
        return {.fixed = !given.truth()};
    }
    given.check(given.is("table") ? Fault() : "clumps must be true, false or a table");
    given.table().allow_only({"amplitude", "angle", "depth", "fine", "fixed"});
    const Clumps clumps{given.number("amplitude"), given.number("angle"), given.number("depth"),
                        given.number_or("fine", 0),
                        given.has("fixed") && given.at("fixed").truth()};
    given.check(clumps_fault(clumps));
    return clumps;
}

/// They are given for all tracers alike, or by tracer.
void read_clumps(const NamedValue& given, Survey& survey) {
    std::vector<std::string_view> tracers;
    for (std::size_t field = 0; field < survey.fields.size(); ++field) {
        if (first_of_tracer(survey, field) == field) {
            tracers.push_back(tracer_name(survey, field));
        }
    }
    const bool by_tracer =
        std::ranges::any_of(given.keys(),
                            [&](const std::string& key) {
                                return given.has_table(key) ||
                                       (given.at(key).is("boolean") && key != "fixed");
                            }) &&
        !(given.has("amplitude") && std::ranges::count(tracers, "amplitude") == 0);
    if (by_tracer) {
        given.allow_only(tracers);
    }
    for (const std::string_view tracer : tracers) {
        if (!by_tracer || given.has(tracer)) {
            survey.clumps[std::string(tracer)] = clumps_from(by_tracer ? given.at(tracer) : given);
        }
    }
    std::erase_if(survey.clumps, [](const auto& one) { return one.second == Clumps{}; });
}

Component component_from(const NamedValue& table, const Survey& so_far, const NamedFiles& files) {
    Component component{.kind = kind_from(table, files.sources().kinds)};
    const Kind& kind = *component.kind;
    component.name = table.has("name") ? table.at("name").text() : kind.name;
    table.allow_only(keys_of(kind));
    TrackStart start;
    if (table.has("along")) {
        start = track_along(table, files);
    } else if (kind.has_splines() && !kind.contaminant) {
        start.stream_frame = {angles_from(table.at("pole")), angles_from(table.at("origin"))};
    }
    component.stream_frame = start.stream_frame;
    if (kind.has_splines() && !table.has("along")) {
        table.at("knots").check(table.at("knots").size() > 0 ? Fault() : Fault("it needs a list"));
        component.stream_frame.knots = knots_in(table);
    }
    if (table.has("smoothness")) {
        read_smoothness(table.at("smoothness"), component);
    }
    if (kind.contaminant) {
        const bool lone = !so_far.fields.empty() && !table.has("tracer") &&
                          std::ranges::count(so_far.fields, so_far.fields[0].tracer,
                                             &Field::tracer) == std::ssize(so_far.fields);
        component.tracer = lone ? tracer_name(so_far, 0) : table.at("tracer").text();
    }
    for (const Quantity& quantity : kind.quantities) {
        if (start.splines.contains(quantity.name) && !table.has(quantity.name)) {
            std::ranges::transform(start.splines[quantity.name],
                                   std::back_inserter(component.values),
                                   [](double value) { return Value{value}; });
        } else {
            read_values(table, quantity, component);
        }
    }
    if (table.has("ratios")) {
        read_ratios(table.at("ratios"), component);
    }
    table.check(component_fault(component));
    return component;
}

}  // namespace

Survey survey_from(const NamedValue& globals, const std::filesystem::path& folder,
                   const Sources& sources) {
    Survey survey;
    survey.sun_distance = globals.number_or("sun_distance", survey.sun_distance);
    survey.sun_height = globals.number_or("sun_height", 0);
    std::set<std::string> names;
    const auto claim = [&](const NamedValue& table, const std::string& name) {
        table.check(names.insert(name).second ? Fault()
                                              : fmt::format("the name '{}' is used twice", name));
    };
    const NamedFiles files(folder, sources);
    for (const NamedValue& table : globals.list("fields", limits::fields)) {
        survey.fields.push_back(field_from(table, survey, files));
        claim(table, survey.fields.back().name);
    }
    for (const NamedValue& table : globals.list("components", limits::components)) {
        survey.components.push_back(component_from(table, survey, files));
        claim(table, survey.components.back().name);
    }
    if (globals.has("clumps")) {
        read_clumps(globals.at("clumps"), survey);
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
