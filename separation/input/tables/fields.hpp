// Splits a line of any of the text formats into fields, and reads numbers from them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace mws {

using Fields = std::vector<std::string_view>;

/// How many fields a line has.
struct RowShape {
    /// The fields up to the last that is not empty, and all of them.
    std::size_t filled = 0;
    std::size_t total = 0;

    /// Empty fields at the end may be columns, or only stray separators.
    [[nodiscard]] bool fits(const RowShape& other) const {
        return filled <= other.total && other.filled <= total;
    }
};

/// Splits at the row's own separator, with blanks and tabs as padding. Double quotes group, #
/// starts a comment, and empty fields at the end are dropped.
RowShape split_fields(std::string_view row, Fields& fields);
/// A semicolon, a comma, a tab or a space. Commas are decimal in `1,5;2,5` and `1,5 2,5`.
char separator_of(std::string_view row);
std::string_view without_comment(std::string_view row);
/// Whether the text starts with #N/A, #DIV/0! or the like.
bool is_spreadsheet_error(std::string_view text);

/// Splits at one separator, for which a space stands for any run of blanks. The cells keep their
/// quotes and their padding.
RowShape split_cells(std::string_view row, char separator, Fields& cells);
/// A quoted cell's text, or else the cell as it is.
std::string unquoted(std::string_view cell);
/// Whether the row ends inside a quoted cell, which starts after one of the separators.
bool ends_in_quotes(std::string_view row, std::string_view separators);

/// Whether a point or a comma stands between two digits.
bool has_decimals(std::string_view text);
/// Accepts a plus sign, a decimal comma, Fortran's D exponent, nan and inf, in any locale.
bool parse_number(std::string_view field, double& value);
bool is_number(std::string_view field);

std::string_view trimmed(std::string_view text);
/// The user's text in quotes, shortened and made safe for a terminal.
std::string excerpt(std::string_view text, std::size_t longest = 40);

}  // namespace mws
