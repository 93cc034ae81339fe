// A survey's star tables.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "separation/input/star_rows.hpp"
#include "separation/input/survey/survey_file.hpp"
#include "separation/model/selection/luminosity_function.hpp"

namespace mws::survey {
namespace {

using Columns = std::map<std::string, std::string>;

/// l, b and distance, and then the three that may stand for them.
ColumnRequest every_quantity() {
    ColumnRequest any = star_request({});
    const std::vector<std::string> degrees = any.wanted[0].units;
    any.others.clear();
    any.wanted.insert(
        any.wanted.end(),
        {{"ra", {"ra", "raj2000", "_raj2000", "raicrs"}, degrees, "the right ascension"},
         {"dec", {"dec", "dej2000", "_dej2000", "deicrs"}, degrees, "the declination"},
         {"magnitude", {"magnitude", "mag", "g0", "gmag", "deredg"}, {"mag"}, "the magnitude"}});
    any.wanted[2].name = "distance";
    return any;
}

/// Asks for l and b or else ra and dec, and for a magnitude or else a distance.
ColumnRequest table_request(const Columns& columns, const std::string& option) {
    ColumnRequest any = every_quantity();
    any.option = option;
    ColumnRequest first = any;
    first.narrowed = [any, columns](const std::vector<std::string>& titles) {
        const auto has = [&](std::size_t value) {
            const auto names_it = [&](auto& title) {
                return meaning_of(title, any).value == value;
            };
            return columns.empty() ? std::ranges::any_of(titles, names_it)
                                   : columns.contains(any.wanted[value].name);
        };
        const std::size_t angles = (has(3) || has(4)) && !(has(0) && has(1)) ? 3 : 0;
        ColumnRequest request = any;
        request.wanted = {any.wanted[angles], any.wanted[angles + 1], any.wanted[has(5) ? 5 : 2]};
        for (const mws::WantedColumn& quantity : any.wanted) {
            if (std::ranges::count(request.wanted, quantity.name, &mws::WantedColumn::name) == 0) {
                request.others.insert(request.others.end(), quantity.titles.begin(),
                                      quantity.titles.end());
            }
        }
        for (std::size_t value = 0; !columns.empty() && value < 3; ++value) {
            request.given.push_back(columns.at(request.wanted[value].name));
        }
        return request;
    };
    for (const auto& [key, column] : columns) {
        first.given.push_back(column);
    }
    return first;
}

/// Turnoff stars usually come as l, b and r, but among others `r` is as likely a band.
void warn_of_assumed_distance(const TableReader& table, const Tracer& tracer,
                              const Columns& columns, const Warn& warn) {
    const auto says_distance = [&](const std::string& title) {
        return meaning_of(title, every_quantity()).value == 2 && title_key(title) != "r";
    };
    if (!tracer.turnoff && columns.empty() && table.wanted(2).name == "distance" &&
        std::ranges::none_of(table.heading().titles.cells, says_distance)) {
        warn(
            fmt::format("{}: no column is titled `magnitude` or `distance`, so the third value is "
                        "taken for a distance in kpc",
                        table.name()));
    }
}

/// `field_of_row()` gives the field whose tracer the row has, and the one to note in its star.
template <class FieldOfRow>
void add_table_rows(TableReader& table, const Survey& survey, FieldOfRow field_of_row,
                    const Warn& warn, const Pulse& pulse, OtherColumns* others,
                    std::vector<ObservedStar>& stars) {
    const bool equatorial = table.wanted(0).name == "ra";
    const bool by_distance = table.wanted(2).name == "distance";
    for_each_star_row(table, warn, pulse, [&](const std::vector<double>& values) {
        if (const Fault fault = star_fault({values[0], values[1], by_distance ? values[2] : 1})) {
            table.refuse(*fault);
        }
        if (!std::isfinite(values[2])) {
            table.refuse(fmt::format("the magnitude is {}", values[2]));
        }
        if (stars.size() == limits::stars) {
            table.refuse(
                fmt::format("the fields have more stars than the limit of {}", limits::stars));
        }
        const std::uint32_t field = field_of_row();
        const Tracer& tracer = survey.fields[field == ObservedStar::any_field ? 0 : field].tracer;
        const auto [l, b] = equatorial ? galactic_angles(equatorial_direction(values[0], values[1]))
                                       : GalacticAngles{values[0], values[1]};
        stars.push_back(
            {l, b, by_distance ? apparent_magnitude(tracer, values[2]) : values[2], field});
        if (others != nullptr) {
            table.keep_other_cells(*others);
        }
    });
}

}  // namespace

Columns keyed_columns(const std::vector<std::string>& words) {
    constexpr std::size_t values = 3;
    const ColumnRequest any = every_quantity();
    Columns columns;
    for (const std::string& word : words) {
        const std::size_t sign = word.find('=');
        const std::size_t place = columns.size() % values;
        const bool stands_in = meaning_of(word, any).value == place + values;
        columns.emplace(sign == std::string::npos
                            ? any.wanted[place + (stands_in ? values : 0)].name
                            : word.substr(0, sign),
                        word.substr(sign + 1));
    }
    if (const Fault fault = columns_fault(columns);
        !words.empty() && (fault || words.size() != values)) {
        throw InputError("--columns: " + fault.value_or("it needs three"));
    }
    return columns;
}

std::vector<ObservedStar> read_stars(const Survey& survey, const Warn& warn, const Sources& sources,
                                     const Pulse& pulse, OtherColumns* others) {
    std::vector<ObservedStar> stars;
    for (std::uint32_t number = 0; const Field& field : survey.fields) {
        if (field.stars.empty()) {
            throw InputError(fmt::format("the field {} names no table of stars", field.name));
        }
        TableReader table(sources.resolve(field.stars),
                          table_request(field.columns, "the field's `columns`"), warn);
        warn_of_assumed_distance(table, field.tracer, field.columns, warn);
        add_table_rows(table, survey, [&] { return number; }, warn, pulse, others, stars);
        ++number;
    }
    return stars;
}

std::vector<ObservedStar> read_one_table(const Survey& survey, const std::filesystem::path& path,
                                         const Warn& warn, const Columns& columns,
                                         const Pulse& pulse, OtherColumns* others) {
    TableReader table(path, table_request(columns, "--columns"), warn);
    warn_of_assumed_distance(table, survey.fields[0].tracer, columns, warn);
    const bool one_tracer = std::ranges::count(survey.fields, survey.fields[0].tracer,
                                               &Field::tracer) == std::ssize(survey.fields);
    const Titles& titles = table.heading().titles;
    const std::size_t column =
        std::ranges::find(titles.cells, "field", title_key) - titles.cells.begin();
    if (!one_tracer && column == titles.cells.size()) {
        refuse_input(table.name(), titles.line.number,
                     "the survey has several tracers, so one table needs a column `field` of the "
                     "fields' names");
    }
    const auto field_of_row = [&] {
        const std::string name(column < titles.cells.size() ? table.cell(column) : "");
        const auto found = std::ranges::find(survey.fields, name, &Field::name);
        if (found != survey.fields.end()) {
            return static_cast<std::uint32_t>(found - survey.fields.begin());
        }
        if (!one_tracer) {
            table.refuse(fmt::format("the survey has no field {}", excerpt(name)));
        }
        return ObservedStar::any_field;
    };
    std::vector<ObservedStar> stars;
    add_table_rows(table, survey, field_of_row, warn, pulse, others, stars);
    return stars;
}

}  // namespace mws::survey
