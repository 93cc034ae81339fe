// What stands above the rows of a table.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "separation/input/row_reader.hpp"
#include "separation/input/titles.hpp"

namespace mws {

namespace limits {
inline constexpr std::size_t heading_lines = 1000;
}

/// A row of text or a comment.
struct HeadingLine {
    std::uint64_t line = 0;
    bool comment = false;
    /// Without the comment's mark.
    std::string text;
};

struct TableHeading {
    std::vector<HeadingLine> lines;
    /// A whole number on a line of its own, and that line.
    std::optional<double> count;
    std::uint64_t count_line = 0;
    bool has_rows = false;
};

/// Leaves `rows` at the first row of data, if there is one.
TableHeading read_table_heading(RowReader& rows, const KnownTitles& known);

}  // namespace mws
