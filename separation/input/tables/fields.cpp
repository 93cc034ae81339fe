#include "separation/input/tables/fields.hpp"

#include <algorithm>
#include <array>

#include "common/number.hpp"

namespace mws {
namespace {

constexpr bool is_blank(char c) { return c == ' ' || c == '\t'; }
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z'); }

/// Whether blanks separate several words, each with at most one comma, between two digits.
bool commas_are_decimal(std::string_view row) {
    bool word_has_comma = false;
    for (std::size_t at = 0; at < row.size(); ++at) {
        if (row[at] == ',' && (word_has_comma || at == 0 || !has_decimals(row.substr(at - 1, 3)))) {
            return false;
        }
        word_has_comma = row[at] == ',' || (word_has_comma && !is_blank(row[at]));
    }
    return std::ranges::any_of(row, is_blank);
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

}  // namespace

bool is_spreadsheet_error(std::string_view text) {
    constexpr std::string_view errors[] = {"#DIV/0!", "#N/A",  "#NAME?", "#NULL!",
                                           "#NUM!",   "#REF!", "#VALUE!"};
    return std::ranges::any_of(errors, [&](auto error) { return text.starts_with(error); });
}

// The marks in "S#1", "Star #,l" and "#N/A" start no comment, which would lose cells unnoticed.
std::string_view without_comment(std::string_view row) {
    const bool has_mark = row.find('#') != std::string_view::npos;
    bool in_quotes = false;
    for (std::size_t at = 0; has_mark && at < row.size(); ++at) {
        const auto starts = [&](std::string_view text) { return row.substr(at).starts_with(text); };
        in_quotes ^= row[at] == '"';
        if (row[at] == '#' && !in_quotes && !is_spreadsheet_error(row.substr(at)) &&
            (at == 0 || !(is_letter(row[at - 1]) || starts("#,") || starts("#;")))) {
            return row.substr(0, at);
        }
    }
    return row;
}

char separator_of(std::string_view row) {
    row = trimmed(without_comment(row));
    const auto has = [&](char mark) {
        bool in_quotes = false;
        return std::ranges::any_of(row, [&](char c) {
            in_quotes ^= c == '"';
            return c == mark && !in_quotes;
        });
    };
    if (has(';')) {
        return ';';
    }
    if (has(',') && !commas_are_decimal(row)) {
        return ',';
    }
    return has('\t') ? '\t' : ' ';
}

RowShape split_fields(std::string_view row, Fields& fields) {
    row = trimmed(without_comment(row));
    const char mark = separator_of(row);
    fields.clear();
    for (std::size_t end = 0; end != std::string_view::npos; row.remove_prefix(end + 1)) {
        row = trimmed(row);
        const std::size_t close = closing_quote(row);
        end = row.find(mark, close);
        std::string_view field = trimmed(row.substr(0, end));
        if (mark != ' ') {
            // A blank ends a number, but text such as "l (deg)" runs to the end of its cell.
            const auto word = field.substr(0, field.find_first_of(" \t", close));
            if (word.size() < field.size() && (close > 0 || is_number(word))) {
                field = word;
                end = word.size();
            }
        }
        const bool quoted = close > 0 && close + 1 == field.size();
        fields.push_back(quoted ? trimmed(field.substr(1, close - 1)) : field);
    }
    const std::size_t total = fields.size();
    while (!fields.empty() && fields.back().empty()) {
        fields.pop_back();
    }
    return {fields.size(), total};
}

RowShape split_cells(std::string_view row, char separator, Fields& cells) {
    cells.clear();
    std::size_t filled = 0;
    for (std::size_t end = 0; end != std::string_view::npos; row.remove_prefix(end + 1)) {
        row = separator == ' ' ? trimmed(row) : row;
        const std::size_t padding = std::min(row.find_first_not_of(' '), row.size());
        const std::size_t close = padding + closing_quote(row.substr(padding));
        end = separator == ' ' ? row.find_first_of(" \t", close) : row.find(separator, close);
        cells.push_back(row.substr(0, end));
        filled = trimmed(cells.back()).empty() ? filled : cells.size();
    }
    return {filled, cells.size()};
}

std::string unquoted(std::string_view cell) {
    const std::string_view bare = trimmed(cell);
    if (bare.size() < 2 || closing_quote(bare) != bare.size() - 1) {
        return std::string(cell);
    }
    std::string text;
    for (std::size_t at = 1; at + 1 < bare.size(); at += bare[at] == '"' ? 2 : 1) {
        text += bare[at];
    }
    return text;
}

bool ends_in_quotes(std::string_view row, std::string_view separators) {
    for (std::size_t at = row.find('"'); at < row.size(); at = row.find('"', at + 1)) {
        if (at == 0 || separators.find(row[at - 1]) != std::string_view::npos) {
            const std::size_t close = closing_quote(row.substr(at));
            if (close == 0) {
                return true;
            }
            at += close;
        }
    }
    return false;
}

bool has_decimals(std::string_view text) {
    for (std::size_t at = 1; at + 1 < text.size(); ++at) {
        if ((text[at] == '.' || text[at] == ',') && is_digit(text[at - 1]) &&
            is_digit(text[at + 1])) {
            return true;
        }
    }
    return false;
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
    std::replace_if(shown.begin(), shown.end(), [](char c) { return c < ' ' || c > '~'; }, '?');
    return "'" + shown + (text.size() > longest ? "...'" : "'");
}

}  // namespace mws
