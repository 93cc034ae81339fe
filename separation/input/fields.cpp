#include "separation/input/fields.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "common/number.hpp"

namespace mws {
namespace {

constexpr bool is_blank(char c) { return c == ' ' || c == '\t'; }
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
/// True of all that a number holds, and of no separator, quote or comment mark.
constexpr bool is_plain(char c) { return (c > ',' && c != ';') || c == '+'; }

/// Whether the eight bytes at `at` are all from '-' to '9', tested at once.
bool eight_are_numeric(const char* at) {
    constexpr std::uint64_t each = 0x0101010101010101;
    std::uint64_t bytes = 0;
    std::memcpy(&bytes, at, sizeof bytes);
    return (((bytes - each * '-') | (bytes + each * (0x7f - '9'))) & each * 0x80) == 0;
}

/// The usual row, of plain words and spaces. Returns false at anything else.
bool split_plain(std::string_view row, Fields& fields) {
    const char* at = row.data();
    const char* const end = at + row.size();
    while (at != end) {
        const char* const start = at;
        at += end - at >= 8 && eight_are_numeric(at) ? 8 : 0;
        while (at != end && is_plain(*at)) {
            ++at;
        }
        if (at != start) {
            fields.emplace_back(start, at);
        }
        if (at != end && *at++ != ' ') {
            return false;
        }
    }
    return true;
}

/// What a spreadsheet saves in place of a number. As a comment, it would drop the row unnoticed.
bool is_spreadsheet_error(std::string_view text) {
    constexpr std::string_view errors[] = {"#DIV/0!", "#N/A",  "#NAME?", "#NULL!",
                                           "#NUM!",   "#REF!", "#VALUE!"};
    return std::any_of(std::begin(errors), std::end(errors),
                       [&](std::string_view error) { return text.starts_with(error); });
}

std::string_view without_comment(std::string_view row) {
    if (row.find('#') == std::string_view::npos) {
        return row;
    }
    bool in_quotes = false;
    for (std::size_t at = 0; at < row.size(); ++at) {
        in_quotes ^= row[at] == '"';
        if (row[at] == '#' && !in_quotes && !is_spreadsheet_error(row.substr(at))) {
            return row.substr(0, at);
        }
    }
    return row;
}

/// Whether blanks separate several words, each with at most one comma, between two digits.
bool commas_are_decimal(std::string_view row) {
    bool several_words = false;
    bool word_has_comma = false;
    for (std::size_t at = 0; at < row.size(); ++at) {
        if (is_blank(row[at])) {
            several_words = true;
            word_has_comma = false;
        } else if (row[at] == ',') {
            if (word_has_comma || at == 0 || at + 1 == row.size() || !is_digit(row[at - 1]) ||
                !is_digit(row[at + 1])) {
                return false;
            }
            word_has_comma = true;
        }
    }
    return several_words;
}

/// The position of the quote that closes the one at the start of `row`, or 0 if there is none.
std::size_t closing_quote(std::string_view row) {
    for (std::size_t at = 1; row.starts_with('"') && at < row.size(); ++at) {
        if (row.substr(at).starts_with("\"\"")) {
            ++at;
        } else if (row[at] == '"') {
            return at;
        }
    }
    return 0;
}

/// Removes the field at the start of `row`, and returns it.
std::string_view take_field(std::string_view& row, char separator) {
    if (const std::size_t close = closing_quote(row)) {
        const std::string_view field = row.substr(1, close - 1);
        row.remove_prefix(close + 1);
        return trimmed(field);
    }
    // A blank ends a number, but text such as "l (deg)" runs to the end of its cell.
    std::string_view field = row.substr(0, row.find(separator));
    const std::string_view word(field.begin(), std::find_if(field.begin(), field.end(), is_blank));
    if (word.size() < field.size() && is_number(word)) {
        field = word;
    }
    row.remove_prefix(field.size());
    return trimmed(field);
}

void drop_empty_end(Fields& fields) {
    while (!fields.empty() && fields.back().empty()) {
        fields.pop_back();
    }
}

}  // namespace

char separator_of(std::string_view row) {
    row = trimmed(without_comment(row));
    const auto has = [&](char c) { return row.find(c) != std::string_view::npos; };
    if (has(';')) {
        return ';';
    }
    if (has(',') && !commas_are_decimal(row)) {
        return ',';
    }
    return has('\t') ? '\t' : ' ';
}

void split_fields(std::string_view row, Fields& fields) {
    fields.clear();
    if (split_plain(row, fields)) {
        return;
    }
    fields.clear();
    row = trimmed(without_comment(row));
    const char separator = separator_of(row);
    while (!row.empty()) {
        fields.push_back(take_field(row, separator));
        row = trimmed(row);
        if (row.starts_with(separator)) {
            row = trimmed(row.substr(1));
        }
    }
    drop_empty_end(fields);
}

std::size_t split_cells(std::string_view row, char separator, Fields& cells) {
    cells.clear();
    row = without_comment(row);
    for (std::size_t end = 0; end != std::string_view::npos; row.remove_prefix(end + 1)) {
        row.remove_prefix(std::min(row.find_first_not_of(' '), row.size()));
        const std::size_t close = closing_quote(row);
        end = row.find(separator, close);
        const std::string_view cell = trimmed(row.substr(0, end));
        const bool quoted = close > 0 && close + 1 == cell.size();
        cells.push_back(quoted ? trimmed(cell.substr(1, close - 1)) : cell);
    }
    const std::size_t count = cells.size();
    drop_empty_end(cells);
    return count;
}

bool parse_number(std::string_view field, double& value) {
    std::optional<double> number = number_in(field);
    if (std::array<char, 64> respelt; !number && field.size() <= respelt.size()) {
        std::transform(field.begin(), field.end(), respelt.begin(), [](char c) {
            return c == ',' ? '.' : c == 'D' || c == 'd' ? 'e' : c;
        });
        number = number_in({respelt.data(), field.size()});
    }
    value = number.value_or(value);
    return number.has_value();
}

bool is_number(std::string_view field) {
    double value = 0;
    return parse_number(field, value);
}

std::string_view trimmed(std::string_view text) {
    while (!text.empty() && is_blank(text.front())) {
        text.remove_prefix(1);
    }
    while (!text.empty() && is_blank(text.back())) {
        text.remove_suffix(1);
    }
    return text;
}

std::string excerpt(std::string_view text, std::size_t longest) {
    std::string shown(text.substr(0, longest));
    std::replace_if(
        shown.begin(), shown.end(), [](char c) { return c < ' ' || c > '~'; }, '?');
    return "'" + shown + (text.size() > longest ? "...'" : "'");
}

}  // namespace mws
