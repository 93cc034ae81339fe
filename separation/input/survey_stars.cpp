// A survey's star tables.
#include <fmt/format.h>

#include <algorithm>

#include "separation/input/star_rows.hpp"
#include "separation/input/star_titles.hpp"
#include "separation/input/survey/survey_file.hpp"
#include "separation/input/tables/fields.hpp"
#include "separation/model/selection/luminosity_function.hpp"

namespace mws::survey {

std::map<std::string, std::string> keyed_columns(const std::vector<std::string>& words) {
    constexpr std::size_t values = 3;
    const std::vector<std::string> single = without_ranges(words);
    std::map<std::string, std::string> columns;
    for (const std::string& word : single) {
        const std::size_t sign = word.find('=');
        const std::size_t place = columns.size() % values;
        const std::optional<TitleMeaning> meaning = meaning_of(word);
        constexpr StarValue usual[] = {StarValue::l, StarValue::b, StarValue::distance};
        constexpr StarValue other[] = {StarValue::ra, StarValue::dec, StarValue::magnitude};
        const bool is_other = meaning ? meaning->value == other[place]
                                      : place == 2 && word.size() > 1 && is_band(word);
        columns.emplace(sign == std::string::npos
                            ? std::string(key_of((is_other ? other : usual)[place]))
                            : word.substr(0, sign),
                        word.substr(sign + 1));
    }
    if (const Fault fault = columns_fault(columns);
        !words.empty() && (fault || single.size() != columns.size())) {
        throw InputError("--columns: " + fault.value_or("it needs three"));
    }
    return columns;
}

StarRequest star_request(std::span<const Field> fields,
                         const std::map<std::string, std::string>& columns) {
    const bool turnoff =
        std::ranges::any_of(fields, [](auto& field) { return field.tracer.turnoff.has_value(); });
    const bool inherited =
        columns.empty() &&
        std::ranges::count(fields, fields[0].columns, &Field::columns) == std::ssize(fields);
    return {turnoff ? StarRequest::Model::turnoff_survey : StarRequest::Model::survey,
            inherited ? fields[0].columns : columns, inherited};
}

StarRequest star_request(const Field& field) {
    StarRequest request = star_request({&field, 1}, field.columns);
    request.option = "the field's `columns`";
    request.example =
        R"({ l = 1, b = 2, distance = 3 } or { ra = "RA", dec = "DE", magnitude = "V" })";
    return request;
}

std::vector<ObservedStar> stars_in(Table& table, std::span<const Field> fields,
                                   const StarRequest& request, const StarListeners& listeners) {
    const StarRequest own = request_for(table, request);
    StarRows rows(table, own, listeners);
    const bool one_tracer =
        std::ranges::count(fields, fields[0].tracer, &Field::tracer) == std::ssize(fields);
    const std::optional<std::size_t> column = table.column_titled("field");
    if (!one_tracer && !column) {
        table.refuse_heading(
            "the survey has several tracers, so one table needs a column `field` of the fields' "
            "names");
    }
    std::vector<ObservedStar> stars;
    while (rows.next()) {
        const std::string name = column ? std::string(trimmed(table.text(*column))) : "";
        const auto named = column ? std::ranges::find(fields, name, &Field::name) : fields.end();
        if (named == fields.end() && !one_tracer) {
            table.refuse(fmt::format("the survey has no field {}", excerpt(name)));
        }
        stars.push_back(named == fields.end()
                            ? rows.observed(fields[0].tracer, ObservedStar::any_field)
                            : rows.observed(named->tracer, named - fields.begin()));
    }
    return stars;
}

bool lists_distances(std::span<const Field> fields) {
    return std::ranges::all_of(fields,
                               [](const Field& field) { return field.tracer.distances_only; });
}

double listed_depth(std::span<const Field> fields, const ObservedStar& star) {
    return lists_distances(fields) ? apparent_distance(fields[0].tracer, star.magnitude)
                                   : star.magnitude;
}

bool share_one_table(std::span<const Field> fields) {
    return fields.size() > 1 && !fields[0].stars.empty() &&
           std::ranges::all_of(fields, [&](const Field& field) {
               return field.stars == fields[0].stars && field.columns == fields[0].columns;
           });
}

std::vector<ObservedStar> read_stars(const Survey& survey, const Warn& warn, const Sources& sources,
                                     const Pulse& pulse, OtherColumns* others, const Warn& note) {
    if (share_one_table(survey.fields)) {
        const Field& first = survey.fields[0];
        return read_one_table(survey, sources.resolve(first.stars), warn, first.columns, pulse,
                              others, note);
    }
    const StarListeners listeners{warn, note, pulse, others};
    std::vector<ObservedStar> stars;
    for (std::uint32_t number = 0; const Field& field : survey.fields) {
        if (field.stars.empty()) {
            throw InputError(fmt::format(
                "the field {} has no `stars`; name its table there, or one for all fields with -s",
                field.name));
        }
        const StarRequest request = star_request(field);
        const auto table = open_star_table(sources.resolve(field.stars), request);
        for (StarRows rows(*table, request, listeners); rows.next();) {
            if (stars.size() == limits::stars) {
                table->refuse(
                    fmt::format("the fields have more stars than the limit of {}", limits::stars));
            }
            stars.push_back(rows.observed(field.tracer, number));
        }
        ++number;
    }
    return stars;
}

std::vector<ObservedStar> read_one_table(const Survey& survey, const std::filesystem::path& path,
                                         const Warn& warn,
                                         const std::map<std::string, std::string>& columns,
                                         const Pulse& pulse, OtherColumns* others,
                                         const Warn& note) {
    const StarRequest request = star_request(survey.fields, columns);
    return stars_in(*open_star_table(path, request), survey.fields, request,
                    {warn, note, pulse, others});
}

}  // namespace mws::survey
