#include "separation/input/table_heading.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace mws {
namespace {

bool is_fraction(std::string_view field) {
    double value = 0;
    return parse_number(field, value) && value != std::floor(value);
}

bool names_columns(const Fields& fields, const KnownTitles& known) {
    return std::ranges::count_if(fields, [&](auto field) { return is_known(field, known); }) >= 2;
}

/// Wherever it stands, since a semicolon or a # in a star's name may have split the row wrongly.
bool has_decimals(std::string_view text) {
    const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
    for (std::size_t at = 1; at + 1 < text.size(); ++at) {
        if ((text[at] == '.' || text[at] == ',') && is_digit(text[at - 1]) &&
            is_digit(text[at + 1])) {
            return true;
        }
    }
    return false;
}

/// In doubt a row is data, so that a typing error in it is reported and no row is lost.
bool is_data(std::string_view text, const Fields& fields, const TableHeading& above,
             const KnownTitles& known) {
    const auto numbers = static_cast<std::size_t>(std::ranges::count_if(fields, is_number));
    if (numbers == 0 && !has_decimals(text)) {
        return false;
    }
    if (above.count || is_fraction(fields.front())) {
        return true;
    }
    Fields words;
    for (const HeadingLine& line : above.lines) {
        split_fields(line.text, words);
        if (names_columns(words, known) && (!line.comment || words.size() == fields.size())) {
            return true;
        }
    }
    if (names_columns(fields, known) || counts_columns(fields)) {
        return false;
    }
    const bool as_wide_as_the_last = words.size() == fields.size();
    return 2 * numbers > fields.size() || std::ranges::count_if(fields, is_fraction) >= 3 ||
           (numbers >= 2 && as_wide_as_the_last);
}

}  // namespace

TableHeading read_table_heading(RowReader& rows, const KnownTitles& known) {
    TableHeading heading;
    for (Fields fields; rows.next_line();) {
        std::string_view text = rows.text();
        split_fields(text, fields);
        double value = 0;
        if (fields.empty()) {
            if (trimmed(text).starts_with('#')) {
                text.remove_prefix(std::min(text.find_first_not_of("# \t"), text.size()));
                heading.lines.push_back({rows.line(), true, std::string(text)});
            }
        } else if (!heading.count && fields.size() == 1 && parse_number(fields[0], value) &&
                   value >= 0 && value == std::floor(value)) {
            heading.count = value;
            heading.count_line = rows.line();
        } else if (is_data(text, fields, heading, known)) {
            heading.has_rows = true;
            break;
        } else {
            heading.lines.push_back({rows.line(), false, std::string(text)});
        }
        if (heading.lines.size() > limits::heading_lines) {
            rows.refuse(fmt::format("no row of numbers within the limit of {} titles and comments",
                                    limits::heading_lines));
        }
    }
    return heading;
}

}  // namespace mws
