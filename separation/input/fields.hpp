// Splits a line of any of the text formats into fields, and reads numbers from them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace mws {

using Fields = std::vector<std::string_view>;

/// Blanks, tabs, commas and semicolons separate, double quotes group, and # starts a comment.
/// Commas are decimal in a row such as `1,5;2,5` or `1,5 2,5`. An empty field between two
/// commas or semicolons is kept; those at the end of the row are dropped.
void split_fields(std::string_view row, Fields& fields);
/// What separates the row's fields by the look of it: a semicolon, a comma, a tab or a space.
char separator_of(std::string_view row);
/// Only `separator` separates, so a cell may be empty or hold blanks. Returns the number of cells,
/// with the empty ones at the end of the row, which are dropped.
std::size_t split_cells(std::string_view row, char separator, Fields& cells);

/// Accepts a plus sign, a decimal comma, Fortran's D exponent, nan and inf, in any locale.
bool parse_number(std::string_view field, double& value);
bool is_number(std::string_view field);

std::string_view trimmed(std::string_view text);
/// The user's text in quotes, shortened and made safe for a terminal.
std::string excerpt(std::string_view text, std::size_t longest = 40);

}  // namespace mws
