// Reads the wanted values from each row of a table.
#pragma once

#include "separation/input/other_columns.hpp"
#include "separation/input/tables/table_columns.hpp"

namespace mws {

/// Streams any number of rows. Throws InputError, with the file, the line and the cause.
class TableReader {
public:
    /// `warn` is kept, and may be empty.
    TableReader(const std::filesystem::path& path, ColumnRequest request, const Warn& warn);

    /// Moves to the next row, or returns false at the end of the file.
    bool next_row();
    /// The row's, in the order of the request.
    const std::vector<double>& values();

    /// Adds the row's cells that hold none of those values.
    void keep_other_cells(OtherColumns& others) const;
    /// Empty if the row has none there.
    [[nodiscard]] std::string_view cell(std::size_t column) const {
        return column < cells_.size() ? cells_[column] : "";
    }

    [[nodiscard]] const WantedColumn& wanted(std::size_t index) const {
        return request_.wanted[index];
    }
    [[nodiscard]] const TableHeading& heading() const { return heading_; }
    [[nodiscard]] std::uint64_t line() const { return line_; }
    [[nodiscard]] const std::string& name() const { return rows_.name(); }
    [[noreturn]] void refuse(std::string_view cause) const { refuse_input(name(), line_, cause); }

private:
    bool split(std::string_view row);
    void check_comment(const Line& comment);

    RowReader rows_;
    ColumnRequest request_;
    Warn warn_;
    TableHeading heading_;
    std::vector<std::size_t> columns_;
    /// The values stand first, in order.
    bool leading_ = false;
    /// What separates the first row, if it holds nothing else.
    char plain_separator_ = 0;
    std::size_t first_rows_read_ = 0;
    std::uint64_t line_ = 0;
    /// None if the row went straight to `values_`.
    Fields cells_;
    bool fits_ = true;
    std::vector<double> values_;
    bool warned_of_width_ = false;
    bool warned_of_comment_ = false;
};

}  // namespace mws
