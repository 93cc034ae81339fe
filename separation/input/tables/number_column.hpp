// A column that must have a number in every row.
#pragma once

#include "separation/input/tables/table.hpp"
#include "separation/input/tables/units.hpp"

namespace mws {

class NumberColumn {
public:
    /// The column with that title, which a unit may follow. A unit must have that dimension, and is
    /// converted. The table must outlive it.
    static std::optional<NumberColumn> find(Table& table, std::string_view title,
                                            std::optional<Unit::Dimension> dimension = {});
    /// The same, or in a table without titles the column at that place. Throws InputError if there
    /// is none.
    static NumberColumn require(Table& table, std::string_view title,
                                std::optional<Unit::Dimension> dimension = {},
                                std::optional<std::size_t> untitled = {});

    /// That of the current row. Throws InputError unless it is a number in the range.
    [[nodiscard]] double value(double least, double most) const;

private:
    NumberColumn(Table& table, std::size_t column, double factor, std::string_view title)
        : table_(&table), column_(column), factor_(factor), title_(title) {}

    Table* table_;
    std::size_t column_;
    double factor_;
    std::string title_;
};

/// For a table that has some of those titles, and at least so many columns.
TableRequest request_for_titles(std::vector<std::string> titles, std::size_t values);

}  // namespace mws
