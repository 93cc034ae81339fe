#include "separation/input/tables/table_heading.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

#include "common/number.hpp"

namespace mws {
namespace {

bool is_fraction(std::string_view field) { return has_decimals(field) && is_number(field); }

/// In doubt a row is data, so that a typing error in it is reported and no row is lost.
bool is_data(std::string_view text, const Fields& fields, bool names_three, bool announced) {
    const auto numbers = static_cast<std::size_t>(std::ranges::count_if(fields, is_number));
    if (announced) {
        return has_decimals(text) || 2 * numbers >= std::max<std::size_t>(fields.size(), 3) ||
               numbers == fields.size();
    }
    return is_fraction(fields.front()) ||
           (!names_three &&
            (2 * numbers > fields.size() || std::ranges::count_if(fields, is_fraction) >= 3));
}

/// As pandas heads columns that have no names, even after some are dropped.
bool could_number_columns(const Fields& fields, std::size_t wanted) {
    const auto is_small = [&](std::string_view field) {
        return field.empty() || number_in<std::size_t>(field).value_or(-1) < fields.size() + 10;
    };
    return fields.size() >= wanted && std::ranges::all_of(fields, is_small) &&
           std::set(fields.begin(), fields.end()).size() == fields.size();
}

Titles find_titles(const TableHeading& heading, const ColumnRequest& request) {
    const std::string& row = heading.first_rows.front().text;
    Titles best = titles_over({}, row);
    std::tuple<bool, bool, bool, std::size_t> best_rank;
    for (const Line& line : heading.lines) {
        Titles titles = titles_over(line, row);
        const std::size_t named = count_known(titles.cells, request);
        // A short remark has a word for each column too often to be doubted.
        const bool remark = named == 0 && titles.cells.size() <= 3 &&
                            (line.comment || (line.number < heading.count_line &&
                                              std::ranges::any_of(titles.cells, is_number)));
        const std::tuple rank{named >= 2, titles.fit, !line.comment, named};
        if (rank >= best_rank &&
            (titles.fit ? !remark : named >= 2 && 2 * named > titles.cells.size())) {
            best = std::move(titles);
            best_rank = rank;
        } else if (titles.fit && titles.cells.size() == best.cells.size() &&
                   std::ranges::count(titles.cells, "deg") > 0) {
            std::ranges::transform(
                best.cells, titles.cells, best.cells.begin(),
                [](auto& title, auto& unit) { return fmt::format("{} {}", title, unit); });
        }
    }
    return best;
}

}  // namespace

Line comment_at(const RowReader& rows) {
    const std::string_view text = rows.text();
    const std::size_t start = text.find_first_not_of("# \t", text.find('#'));
    return {rows.line(), std::string(text.substr(std::min(start, text.size()))), true};
}

Titles titles_over(const Line& line, std::string_view row) {
    // "Columns:" or "16119 stars," may lead in.
    std::string_view text = line.text;
    const std::size_t end = text.find_first_of(":,;\t");
    const bool counts = line.comment && is_number(text.substr(0, text.find(' ')));
    text.remove_prefix(end < text.size() && (counts || text[end] == ':') ? end + 1 : 0);
    Fields words;
    Fields cells;
    for (const char separator : {';', ',', '\t'}) {
        const RowShape shape = split_fields(text, words, separator);
        if (shape.filled > 1 && shape.fits(split_fields(row, cells, separator))) {
            return {{words.begin(), words.end()}, line, true, shape};
        }
    }
    Titles titles{.line = line, .shape = split_fields(row, cells)};
    split_fields(text, words);
    for (const std::string_view word : words) {
        // "(deg)" and "[km/s]" are units, and "[Fe/H]" and "(g-r)" are not.
        if (!titles.cells.empty() && (word.starts_with('(') || word.starts_with('[')) &&
            std::ranges::none_of(word, [](char c) { return c == '-' || (c >= '0' && c <= 'Z'); })) {
            titles.cells.back().append(" ").append(word);
        } else {
            titles.cells.emplace_back(word);
        }
    }
    titles.fit = titles.shape.fits({' ', titles.cells.size(), titles.cells.size()});
    return titles;
}

TableHeading read_table_heading(RowReader& rows, const ColumnRequest& request) {
    TableHeading heading;
    bool announced = false;
    for (Fields fields; rows.next_line();) {
        split_fields(rows.text(), fields);
        const Line line =
            fields.empty() ? comment_at(rows) : Line{rows.line(), std::string(rows.text())};
        const bool names_three = count_known(titles_over(line, "").cells, request) >= 3;
        if (double value = 0; fields.size() == 1 && !heading.count &&
                              parse_number(fields[0], value) && value >= 0 &&
                              value == std::floor(value)) {
            heading.count = value;
            heading.count_line = line.number;
            announced = true;
        } else if (!line.comment && is_data(line.text, fields, names_three, announced)) {
            heading.first_rows.push_back(line);
            if (!announced && could_number_columns(fields, request.wanted.size()) &&
                rows.next_row()) {
                // Only the next row tells such titles from data.
                heading.first_rows.push_back({rows.line(), std::string(rows.text())});
                if (std::ranges::any_of(rows.fields(), is_fraction)) {
                    heading.lines.push_back(line);
                    heading.first_rows.erase(heading.first_rows.begin());
                }
            }
            heading.titles = find_titles(heading, request);
            break;
        } else if (!line.text.empty()) {
            heading.lines.push_back(line);
            announced |= names_three;
        }
        if (heading.lines.size() > limits::heading_lines) {
            rows.refuse(fmt::format("no row of numbers within the limit of {} titles and comments",
                                    limits::heading_lines));
        }
    }
    return heading;
}

}  // namespace mws
