// What stands above the rows of a table.
#pragma once

#include <optional>

#include "separation/input/tables/row_reader.hpp"
#include "separation/input/tables/titles.hpp"

namespace mws {

namespace limits {
inline constexpr std::size_t heading_lines = 1000;
}

struct Line {
    std::uint64_t number = 0;
    /// Without a comment's mark.
    std::string text;
    bool comment = false;
};

struct Titles {
    /// As written. None if the table has no titles.
    std::vector<std::string> cells;
    Line line;
    /// There is one for each column.
    bool fit = false;
    /// That of the table under them.
    RowShape shape;
};

struct TableHeading {
    std::vector<Line> lines;
    /// A whole number on a line of its own, and that line.
    std::optional<double> count;
    std::uint64_t count_line = 0;
    Titles titles;
    /// Those that had to be read to find the heading's end.
    std::vector<Line> first_rows;
};

TableHeading read_table_heading(RowReader& rows, const ColumnRequest& request);
/// The current line, which has no fields, as a comment.
Line comment_at(const RowReader& rows);
/// Reads a line as the titles of `row`.
Titles titles_over(const Line& line, std::string_view row);

}  // namespace mws
