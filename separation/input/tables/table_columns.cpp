#include "separation/input/tables/table_columns.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "common/number.hpp"

namespace mws {
namespace {

std::string listed(const Titles& titles) {
    return excerpt(fmt::format("{}", fmt::join(titles.cells, ", ")), 400);
}

/// The one column with this title as it is written, or else by its key, or else by its stem.
std::optional<std::size_t> column_titled(const Titles& titles, const std::string& word) {
    const auto as_written = [](std::string_view title) { return std::string(title); };
    for (const auto form : {+as_written, &title_key, &stem_key}) {
        if (titles.fit && std::ranges::count(titles.cells, form(word), form) == 1) {
            return std::ranges::find(titles.cells, form(word), form) - titles.cells.begin();
        }
    }
    return {};
}

std::vector<std::size_t> given_columns(const std::string& file, const Titles& titles,
                                       const ColumnRequest& request) {
    const auto refuse = [&](const std::string& cause) {
        refuse_input(file, titles.line.number, request.option + cause);
    };
    std::vector<std::size_t> columns;
    for (const std::string& word : request.given) {
        const std::size_t dash = word.find('-');
        const auto first = number_in<std::size_t>(word.substr(0, dash));
        const auto last = number_in<std::size_t>(word.substr(dash + 1));
        if (first && last && *first >= 1 && *first <= *last && *last <= titles.shape.filled) {
            for (std::size_t number = *first; number <= *last; ++number) {
                columns.push_back(number - 1);
            }
        } else if (const auto column = column_titled(titles, word)) {
            columns.push_back(*column);
        } else {
            refuse(fmt::format(
                " has {}, but needs numbers from 1 to {}, or titles that are once in {}",
                excerpt(word), titles.shape.filled, listed(titles)));
        }
    }
    if (columns.size() != request.wanted.size() ||
        std::set(columns.begin(), columns.end()).size() < columns.size()) {
        refuse(fmt::format(" must give {} different columns", request.wanted.size()));
    }
    const auto is_word = [](auto& title) { return !title.empty() && !is_number(title); };
    const auto is_value = [&](auto at) {
        return at < titles.cells.size() && is_number(titles.cells[at]);
    };
    if (std::ranges::any_of(titles.cells, is_word) && std::ranges::any_of(columns, is_value)) {
        refuse(fmt::format(": {} could be titles or data; put titles above it", listed(titles)));
    }
    return columns;
}

/// Whether a column might hold a wanted value, for all that its title says.
bool is_unexplained(const std::string& title, const ColumnRequest& request) {
    constexpr std::string_view labels[] = {"id", "name", "index", "flag", "#"};
    const std::string key = title_key(title);
    return !key.empty() && meaning_of(title, request).match == Match::unknown &&
           std::ranges::none_of(labels, [&](auto label) { return key.ends_with(label); });
}

/// Why the table as a whole is in doubt, if it is.
std::string table_doubt(const TableHeading& heading, const ColumnRequest& request) {
    const Titles& titles = heading.titles;
    const auto may_describe_columns = [&](const Line& line) {
        Fields words;
        return split_fields(line.text, words).filled > 1 &&
               (titles.shape.filled > request.wanted.size() ||
                (words[0] == "1" && meaning_of(words[1], request).match != Match::unknown));
    };
    const auto is_surplus = [&](auto& title) {
        return title_key(title).starts_with(request.surplus);
    };
    if (titles.cells.empty()) {
        return std::ranges::any_of(heading.lines, may_describe_columns)
                   ? "the text above this row is not read as titles"
                   : "";
    }
    if (!titles.fit) {
        return fmt::format("the titles {} do not fit {} columns", listed(titles),
                           titles.shape.filled);
    }
    if (!request.surplus.empty() && std::ranges::any_of(titles.cells, is_surplus)) {
        return fmt::format("the titles {} have {}, which this model lacks", listed(titles),
                           request.surplus);
    }
    return "";
}

}  // namespace

std::vector<std::size_t> choose_columns(const std::string& file, const TableHeading& heading,
                                        const ColumnRequest& request, const Warn& warn) {
    const Titles& titles = heading.titles;
    if (!request.given.empty()) {
        return given_columns(file, titles, request);
    }
    const std::vector<std::string>& cells = titles.cells;
    const std::size_t count = request.wanted.size();
    // For each value, the columns that could hold it, the best first.
    std::vector<std::set<std::tuple<Match, std::size_t, std::size_t>>> found(count);
    bool unexplained = false;
    for (std::size_t column = 0; column < std::min(cells.size(), titles.shape.total); ++column) {
        if (const Meaning meaning = meaning_of(cells[column], request); meaning.value < count) {
            found[meaning.value].emplace(meaning.match, meaning.place, column);
        }
        unexplained |= is_unexplained(cells[column], request);
    }
    const bool by_title = std::ranges::none_of(found, [](auto& all) { return all.empty(); });
    // An index that pandas wrote comes first, and has no title.
    const std::size_t start = cells.size() > count && cells[0].empty() ? 1 : 0;
    bool contradicted = false;
    std::vector<std::size_t> columns;
    std::vector<std::string> taken;
    std::vector<std::string> unsure;
    for (const auto& all : found) {
        const std::string& name = request.wanted[columns.size()].name;
        const std::size_t column = by_title ? std::get<2>(*all.begin()) : start + columns.size();
        columns.push_back(column);
        const std::string title = column < cells.size() ? cells[column] : "";
        taken.push_back(fmt::format(
            "{} as {}", titles.fit ? excerpt(title) : fmt::format("column {}", column + 1), name));
        // A letter has many meanings, so it is no rival to a word: r to dist, or B to glat.
        const Match match = meaning_of(title, request).match;
        const bool rival =
            all.size() > 1 && (match != Match::word || std::get<0>(*++all.begin()) == match);
        const bool vague = request.catalogue && columns.size() == count && match >= Match::letter &&
                           (unexplained || (title == "R" && std::ranges::count(cells, "l") > 0));
        if (by_title ? rival || vague || match == Match::other_unit : all.empty()) {
            unsure.push_back(by_title && vague ? name + ", which may be a magnitude or a radius"
                                               : name);
        }
        // A comment may be a remark that happens to use a name.
        const bool moved =
            all.empty() ? match != Match::unknown : std::get<2>(*all.begin()) != column;
        contradicted |= match == Match::other || (moved && !titles.line.comment);
    }

    const std::uint64_t line = cells.empty() ? heading.first_rows[0].number : titles.line.number;
    std::string doubt = table_doubt(heading, request);
    if (titles.fit && doubt.empty() && !unsure.empty()) {
        doubt = fmt::format("the titles {} {} {}", listed(titles),
                            by_title ? "leave in doubt the column or the unit of" : "do not name",
                            fmt::join(unsure, ", "));
    }
    if (contradicted) {
        refuse_input(file, line,
                     doubt + "; correct them, or give the columns with " + request.option);
    }
    // A further value suggests a vector of another model.
    if (!request.catalogue && !by_title && titles.shape.filled != start + count) {
        refuse_input(file, line,
                     fmt::format("the row has {} values; this model's vectors need {}",
                                 titles.shape.filled - start, count));
    }
    if (!doubt.empty()) {
        warn(fmt::format("{}:{}: {}; took {}. Settle it with {}", file, line, doubt,
                         fmt::join(taken, ", "), request.option));
    }
    return columns;
}

}  // namespace mws
