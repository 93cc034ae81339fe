#include "separation/input/field_reader.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "separation/input/factors/factors.hpp"
#include "separation/input/footprint_reader.hpp"
#include "separation/input/tables/number_column.hpp"
#include "separation/model/selection/luminosity_function.hpp"

namespace mws::survey {
namespace {

std::map<std::string, std::string> columns_from(const NamedValue& table) {
    std::vector<std::string_view> keys{"l", "b", "ra", "dec", "magnitude", "distance"};
    keys.insert(keys.end(), own_star_columns.begin(), own_star_columns.end());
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

Rows luminosities_in(Table& table) {
    const auto titled = NumberColumn::find(table, "absolute_magnitude");
    const NumberColumn magnitude =
        titled ? *titled : NumberColumn::require(table, "magnitude", {}, 0);
    const NumberColumn share = NumberColumn::require(table, "share", {}, 1);
    Rows made{{"magnitude", "share"}};
    while (table.next_row() && made.size() <= limits::boxes) {
        made.cells.insert(made.cells.end(), {magnitude.value(-20, 20), share.value(0, 1e30)});
    }
    return made;
}

Tracer tracer_named(const NamedValue& name, const Survey& so_far) {
    for (std::size_t field = 0; field < so_far.fields.size(); ++field) {
        if (tracer_name(so_far, field) == name.text()) {
            return so_far.fields[field].tracer;
        }
    }
    name.check(
        R"(it must be "sdss_turnoff", { absolute_magnitude, spread }, { distance_error = }, )"
        R"({ luminosity_function = }, or the name of an earlier field's tracer)");
    return {};
}

/// All but its absolute magnitude.
Tracer spread_from(const NamedValue& table, const NamedFiles& files) {
    Tracer tracer{.turnoff = std::nullopt,
                  .name = table.has("name") ? table.at("name").text() : ""};
    if (std::ranges::count(
            std::array{table.has("spread") || table.size() > 1, table.has("kind"),
                       table.has("distance_error"), table.has("luminosity_function")},
            true) > 1) {
        table.check("it may have only one of kind, spread, distance_error and luminosity_function");
    }
    if (table.has("kind")) {
        table.at("kind").check(table.at("kind").text() == "sdss_turnoff"
                                   ? Fault()
                                   : Fault(R"(the only kind of tracer is "sdss_turnoff")"));
        tracer.turnoff = Turnoff{};
    } else if (table.has("luminosity_function")) {
        const Shared<Rows> rows =
            files.rows(table.at("luminosity_function"),
                       {{"magnitude", "share"},
                        limits::boxes,
                        request_for_titles({"absolute_magnitude", "magnitude", "share"}, 2),
                        luminosities_in});
        for (std::size_t at = 0; at < rows->size(); ++at) {
            tracer.luminosity_function.push_back({(*rows)[at][0], (*rows)[at][1]});
        }
        if (rows->size() > 0 && (*rows)[0][0] > (*rows)[rows->size() - 1][0]) {
            std::ranges::reverse(tracer.luminosity_function);
        }
        table.at("luminosity_function")
            .check(in_file(rows.file, luminosity_fault(tracer.luminosity_function)));
        tracer.absolute_magnitude = mean_magnitude(tracer.luminosity_function);
    } else {
        tracer.spread = table.has("distance_error")
                            ? magnitudes_per_e_fold * table.number("distance_error")
                            : table.at("spread", 1).number();
    }
    return tracer;
}

Tracer tracer_from(const NamedValue& given, const Survey& so_far, const NamedFiles& files) {
    if (!given.is("table")) {
        return given.text() == "sdss_turnoff" ? Tracer{} : tracer_named(given, so_far);
    }
    constexpr std::string_view keys[] = {
        "absolute_magnitude", "spread", "distance_error", "luminosity_function", "kind",
        "nominal_magnitude",  "name",   "completeness"};
    given.allow_only(keys, 2);
    if (given.has("name") && given.size() == 0 &&
        std::ranges::none_of(std::span(keys).first(6), [&](auto key) { return given.has(key); })) {
        return tracer_named(given.at("name"), so_far);
    }
    Tracer tracer = spread_from(given, files);
    const bool stated = given.has("absolute_magnitude") || given.size() > 0;
    if (!stated && given.has("distance_error") && !given.has("nominal_magnitude")) {
        tracer.distances_only = true;
        tracer.absolute_magnitude = 0;
    } else if (stated || (!tracer.turnoff && tracer.luminosity_function.empty()) ||
               given.has("nominal_magnitude")) {
        const NamedValue own = given.at("absolute_magnitude", 0);
        const Value value = value_from(own, {.fixed = !own.is("table")});
        if (tracer.turnoff && given.has("nominal_magnitude")) {
            given.check("the nominal_magnitude of turnoff stars is always 4.2");
        }
        tracer.absolute_magnitude = tracer.turnoff
                                        ? tracer.absolute_magnitude
                                        : given.number_or("nominal_magnitude", value.value);
        if (own.is("table") || value.value != tracer.absolute_magnitude) {
            tracer.fitted_magnitude = value;
        }
    }
    given.check(tracer_fault(tracer));
    return tracer;
}

void read_sky(const NamedValue& table, const NamedFiles& files, Field& field) {
    if (table.has("workunit") == table.has("footprint")) {
        table.check("it needs either a workunit or a footprint");
    }
    if (table.has("footprint")) {
        field.footprint = footprint_from(table.at("footprint"), files);
        return;
    }
    const Field own = field_of(files.from_file(table.at("workunit"), [](const auto& path) {
        return read_parameter_file(path, {.modfit = true}, [](auto&) {}).model;
    }));
    field.footprint = own.footprint;
    field.magnitudes = own.magnitudes;
}

void read_range(const NamedValue& table, Field& field) {
    field.in_distances = table.has("distances");
    if (field.in_distances && table.has("magnitudes")) {
        table.check("it has both magnitudes and distances");
    }
    if (field.in_distances || (field.tracer.distances_only && !table.has("magnitudes"))) {
        const auto [near, far] = pair_from(table.at("distances"), "min", "max");
        field.magnitudes = {apparent_magnitude(field.tracer, near),
                            apparent_magnitude(field.tracer, far)};
    } else if (table.has("magnitudes") || !table.has("workunit")) {
        require_magnitudes(table.at("magnitudes"), field.tracer);
        field.magnitudes = pair_from(table.at("magnitudes"), "min", "max");
    }
}

void read_completeness(const NamedValue& given, Field& field) {
    if (!given.is("table")) {
        field.completeness = {{0, given.number()}};
        given.check(
            field.completeness[0].share > 0 && field.completeness[0].share <= 1
                ? Fault()
                : fmt::format("it is {}; it must be above 0 and at most 1", given.number()));
        return;
    }
    for (const NamedValue& point : given.items(limits::boxes)) {
        const auto [magnitude, share] = pair_from(point, "magnitude", "share");
        field.completeness.push_back({magnitude, share});
    }
    if (field.completeness.size() > 1) {
        require_magnitudes(given, field.tracer);
    }
}

void read_selection(const NamedValue& table, const NamedFiles& files, Field& field) {
    for (const auto& [key, read] : factor_kinds()) {
        if (auto factor =
                table.has(key) ? read(table.at(key), field.tracer, files) : std::nullopt) {
            factor->key = key;
            field.factors.push_back(std::move(*factor));
        }
    }
    const auto is_plain = [&](const std::string& key) {
        return table.has(key) && std::ranges::count(field.factors, key, &SelectionFactor::key) == 0;
    };
    const NamedValue tracer = table.at("tracer");
    if (tracer.has("completeness") && is_plain("completeness")) {
        table.check("both it and its tracer have a completeness");
    }
    if (tracer.has("completeness") || is_plain("completeness")) {
        read_completeness((is_plain("completeness") ? table : tracer).at("completeness"), field);
    }
    for (const auto& [quantity, member] : field_values()) {
        if (!is_plain(quantity.name)) {
            continue;
        }
        const NamedValue given = table.at(quantity.name);
        if (quantity.unit == "mag") {
            require_magnitudes(given, field.tracer);
        }
        if (member == &Field::fitted_width && !given.is("table")) {
            field.faint_width = given.number();
        } else {
            field.*member = value_from(given);
        }
    }
}

}  // namespace

Field field_from(const NamedValue& table, const Survey& so_far, const NamedFiles& files) {
    std::vector<std::string_view> keys{"name",     "stars",      "columns",
                                       "tracer",   "magnitudes", "distances",
                                       "workunit", "footprint",  "completeness"};
    for (const FieldValue& value : field_values()) {
        keys.emplace_back(value.quantity.name);
    }
    for (const FactorKind& kind : factor_kinds()) {
        if (std::ranges::count(keys, kind.key) == 0) {
            keys.push_back(kind.key);
        }
    }
    table.allow_only(keys);
    Field field{table.has("name") ? table.at("name").text()
                                  : fmt::format("field{}", so_far.fields.size() + 1),
                table.has("stars") ? files.path_of(table.at("stars")) : ""};
    if (table.has("columns")) {
        field.columns = columns_from(table.at("columns"));
    }
    read_sky(table, files, field);
    field.tracer = tracer_from(table.at("tracer"), so_far, files);
    read_range(table, field);
    read_selection(table, files, field);
    table.check(field_fault(field));
    return field;
}

}  // namespace mws::survey
