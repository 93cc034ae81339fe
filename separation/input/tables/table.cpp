#include "separation/input/tables/table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/number.hpp"
#include "separation/input/tables/row_reader.hpp"

namespace mws {

void Table::refuse(std::string_view cause) const {
    refuse_input(name_, 0, fmt::format("row {}: {}", place_, cause));
}

void Table::refuse_heading(std::string_view cause) const {
    refuse_input(name_, heading_.line, cause);
}

std::string Table::listed_titles() const {
    std::string list;
    for (const TableColumn& column : heading_.columns) {
        list += (list.empty() ? "" : ", ") + column.title;
    }
    return excerpt(list, 400);
}

std::optional<std::size_t> Table::column_titled(std::string_view word) const {
    using Form = std::string (*)(std::string_view);
    const Form as_written = [](std::string_view title) { return std::string(title); };
    const Form stem_key = [](std::string_view title) { return title_key(title_stem(title)); };
    const auto& columns = heading_.columns;
    for (const Form form : {as_written, Form(title_key), stem_key}) {
        const std::string wanted = form == as_written ? std::string(word) : title_key(word);
        const auto matches = [&](auto& column) { return form(column.title) == wanted; };
        if (!wanted.empty() && std::ranges::count_if(columns, matches) == 1) {
            return std::ranges::find_if(columns, matches) - columns.begin();
        }
    }
    return {};
}

std::size_t Table::column_given(const std::string& word, std::string_view option) const {
    const std::size_t width = heading_.columns.size();
    if (const auto number = number_in<std::size_t>(word); number >= 1U && number <= width) {
        const auto is_word = [](auto& column) {
            return !is_gap(column.title) && !is_number(column.title);
        };
        if (is_number(heading_.columns[*number - 1].title) &&
            std::ranges::any_of(heading_.columns, is_word)) {
            refuse_heading(listed_titles() + " could be titles or data; put titles above it");
        }
        return *number - 1;
    }
    if (const auto column = column_titled(word)) {
        return *column;
    }
    refuse_heading(fmt::format(
        "{} has {}, but needs numbers from 1 to {}{}", option, excerpt(word), width,
        heading_.titled
            ? ", or titles that are once in " + listed_titles()
            : ", since " + (heading_.doubt.empty() ? "the table has no titles" : heading_.doubt)));
}

std::string title_key(std::string_view title) {
    // A leading underscore matters: VizieR's _r is an angle.
    std::string key = title.starts_with('_') ? "_" : "";
    for (const char c : title) {
        if (std::string_view(" _.-/()[]<>").find(c) == std::string_view::npos) {
            key += c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
        }
    }
    return key;
}

std::string_view title_stem(std::string_view title) {
    return trimmed(title.substr(0, title.find_first_of("([/", 1)));
}

std::vector<std::string> without_ranges(const std::vector<std::string>& words) {
    std::vector<std::string> single;
    for (const std::string& word : words) {
        const std::size_t dash = word.find('-');
        const auto first = number_in<std::uint16_t>(word.substr(0, dash));
        const auto last = number_in<std::uint16_t>(word.substr(dash + 1));
        if (!first || !last || *first >= *last) {
            single.push_back(word);
            continue;
        }
        for (unsigned number = *first; number <= *last; ++number) {
            single.push_back(std::to_string(number));
        }
    }
    return single;
}

bool is_gap(std::string_view cell) {
    // Dashes and dots have an empty key.
    constexpr std::string_view keys[] = {"", "null", "na", "nan", "none", "masked", "?", "\\n"};
    cell = trimmed(cell);
    return std::ranges::count(keys, title_key(cell)) > 0 || is_spreadsheet_error(cell);
}

}  // namespace mws
