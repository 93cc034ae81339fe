// A table of any format, read a row at a time.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace mws {

struct TableColumn {
    std::string title;
    /// As a header or a row of units spells it.
    std::string unit;
};

/// A number of rows that a text file announces.
struct RowCount {
    double rows = 0;
    std::uint64_t line = 0;
};

struct TableHeading {
    /// Without titles there is still one for each column.
    std::vector<TableColumn> columns;
    bool titled = false;
    /// The line that a message about the columns names, or 0.
    std::uint64_t line = 0;
    /// Why only the user can tell the columns of a table that counts as untitled, if that is so.
    std::string doubt;
    /// On a line of its own, and in a comment.
    std::optional<RowCount> count;
    std::optional<RowCount> remarked_count;
    /// These are the header's RADESYS and EQUINOX, if it has them.
    std::string system;
    std::string equinox;
};

/// What a reader tells a text table, so that it can find its titles among the remarks.
struct TableRequest {
    std::function<bool(std::string_view title)> knows;
    /// How many values the reader takes from a row.
    std::size_t values = 0;
};

/// Throws InputError, with the file, the line or row, and the cause.
class Table {
public:
    virtual ~Table() = default;

    /// Moves to the next row, or returns false after the last.
    virtual bool next_row() = 0;
    /// The row's cell as it was written.
    virtual std::string text(std::size_t column) = 0;
    /// Nothing if the cell holds other text. A format's own null value is NaN.
    std::optional<double> number(std::size_t column) {
        return numbers_.empty() ? read_number(column) : numbers_[column];
    }

    [[nodiscard]] const std::string& name() const { return name_; }
    [[nodiscard]] const TableHeading& heading() const { return heading_; }
    /// The row's line in a text file, and otherwise its number from 1.
    [[nodiscard]] std::uint64_t place() const { return place_; }
    /// For a fault of the current row.
    [[noreturn]] virtual void refuse(std::string_view cause) const;
    [[noreturn]] void refuse_heading(std::string_view cause) const;

    /// For messages.
    [[nodiscard]] std::string listed_titles() const;
    /// The column that the user's `option` gives by its title or by its number from 1.
    [[nodiscard]] std::size_t column_given(const std::string& word, std::string_view option) const;
    /// The one column that has this title as it is written, or else by its key, or else by the key
    /// of what stands before its brackets.
    [[nodiscard]] std::optional<std::size_t> column_titled(std::string_view word) const;

protected:
    explicit Table(std::string name) : name_(std::move(name)) {}
    virtual std::optional<double> read_number(std::size_t column) = 0;

    TableHeading heading_;
    std::uint64_t place_ = 0;
    /// The whole row, if it was all numbers and was read at once.
    std::span<const double> numbers_;

private:
    std::string name_;
};

/// What is compared of a title, so that "Dist (kpc)" is "dist_kpc".
std::string title_key(std::string_view title);
/// What stands before a unit or a remark: "Dist" for "Dist (pc)" and for "Dist/pc".
std::string_view title_stem(std::string_view title);

/// Spells out each range of columns, such as 2-9.
std::vector<std::string> without_ranges(const std::vector<std::string>& words);

/// Whether a cell says that it has no value, as archives, spreadsheets, R and pandas write that.
bool is_gap(std::string_view cell);

}  // namespace mws
