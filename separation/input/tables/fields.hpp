// Splits a line of any of the text formats into fields, and reads numbers from them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace mws {

using Fields = std::vector<std::string_view>;

/// How a line divides into fields.
struct RowShape {
    char separator = ' ';
    /// The fields up to the last that is not empty, and all of them.
    std::size_t filled = 0;
    std::size_t total = 0;

    /// Empty fields at the end may be columns, or only stray separators.
    [[nodiscard]] bool fits(const RowShape& other) const {
        return filled <= other.total && other.filled <= total;
    }
};

/// Double quotes group, # starts a comment, and empty fields at the end are dropped. The default
/// separator stands for the row's own, with blanks and tabs as padding; any other is the only one.
RowShape split_fields(std::string_view row, Fields& fields, char separator = ' ');
/// A semicolon, a comma, a tab or a space. Commas are decimal in `1,5;2,5` and `1,5 2,5`.
char separator_of(std::string_view row);

/// Whether a point or a comma stands between two digits.
bool has_decimals(std::string_view text);
/// Accepts a plus sign, a decimal comma, Fortran's D exponent, nan and inf, in any locale.
bool parse_number(std::string_view field, double& value);
bool is_number(std::string_view field);

std::string_view trimmed(std::string_view text);
/// The user's text in quotes, shortened and made safe for a terminal.
std::string excerpt(std::string_view text, std::size_t longest = 40);

}  // namespace mws
