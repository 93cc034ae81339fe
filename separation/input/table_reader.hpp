// Reads a table as titles and rows of cells. table_columns.hpp says which columns to use.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "separation/input/table_heading.hpp"

namespace mws {

/// How a line divides into cells.
struct RowShape {
    /// For split_cells, or 0 for split_fields.
    char separator = 0;
    /// The cells up to the last that is not empty, and all of them.
    std::size_t filled = 0;
    std::size_t total = 0;

    /// Empty cells at the end may be columns, or only stray separators.
    [[nodiscard]] bool fits(const RowShape& other) const {
        return filled <= other.total && other.filled <= total;
    }
};

/// Streams any number of rows. The titles and the first row fix the separator and the width.
/// Throws InputError, with the file, the line and the cause.
class TableReader {
public:
    TableReader(const std::filesystem::path& path, const KnownTitles& known);

    [[nodiscard]] const TableHeading& heading() const { return heading_; }
    [[nodiscard]] const Titles& titles() const { return titles_; }
    [[nodiscard]] std::size_t width() const { return shape_.filled; }

    /// Moves to the next row, or returns false at the end of the file.
    bool next_row();
    /// They last until the next move. Empty ones at the end of the row are left out.
    [[nodiscard]] const Fields& cells() const { return cells_; }
    /// The value in `column`, which messages call `what`.
    [[nodiscard]] double number(std::size_t column, std::string_view what) const {
        return rows_.number(cells_, column, what);
    }
    /// Whether the row has the table's width. If not, its cells may have shifted.
    [[nodiscard]] bool row_fits() const { return row_.fits(shape_); }
    /// Says how it does not.
    [[nodiscard]] std::string misfit() const;

    [[nodiscard]] std::uint64_t line() const { return rows_.line(); }
    [[nodiscard]] const std::string& name() const { return rows_.name(); }
    [[noreturn]] void refuse(std::string_view cause) const { rows_.refuse(cause); }

private:
    void find_titles(const KnownTitles& known);

    RowReader rows_;
    TableHeading heading_;
    Titles titles_;
    RowShape shape_;
    RowShape row_;
    Fields cells_;
    bool before_first_row_;
};

}  // namespace mws
