#include "separation/input/table_heading.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace mws {
namespace {

HeadingLine heading_line(const RowReader& rows, bool comment) {
    std::string_view text = rows.text();
    if (comment) {
        text.remove_prefix(std::min(text.find_first_not_of("# \t"), text.size()));
    }
    Fields fields;
    split_fields(text, fields);
    HeadingLine line{rows.line(), comment, {fields.begin(), fields.end()}};
    for (std::string& word : line.words) {
        for (char& c : word) {
            c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
        }
    }
    return line;
}

/// A row that is mostly numbers, or starts with a fraction, is data, so that a typing error in it
/// is reported.
bool is_title(std::span<const std::string_view> fields, const TableHeading& above) {
    const auto numbers =
        static_cast<std::size_t>(std::count_if(fields.begin(), fields.end(), is_number));
    double first = 0;
    if (above.count || (parse_number(fields[0], first) && first != std::floor(first))) {
        return numbers == 0;
    }
    const bool under_titles = !above.lines.empty() && !above.lines.back().comment &&
                              above.lines.back().words.size() == fields.size();
    return 2 * numbers <= fields.size() && !(under_titles && numbers >= 2);
}

}  // namespace

TableHeading read_table_heading(RowReader& rows) {
    TableHeading heading;
    while (rows.next_line()) {
        const auto fields = rows.fields();
        double value = 0;
        if (fields.empty()) {
            if (trimmed(rows.text()).starts_with('#')) {
                heading.lines.push_back(heading_line(rows, true));
            }
        } else if (!heading.count && fields.size() == 1 && parse_number(fields[0], value) &&
                   value >= 0 && value == std::floor(value)) {
            heading.count = value;
            heading.count_line = rows.line();
        } else if (is_title(fields, heading)) {
            heading.lines.push_back(heading_line(rows, false));
        } else {
            heading.has_rows = true;
            break;
        }
        if (heading.lines.size() > limits::heading_lines) {
            rows.refuse(fmt::format("no row of numbers within the limit of {} titles and comments",
                                    limits::heading_lines));
        }
    }
    return heading;
}

}  // namespace mws
