// The columns of star tables that no model reads, such as ids, kept as they were written.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace mws {

class OtherColumns {
public:
    /// To the current row. A title that it has already gets a column of its own.
    void add(const std::string& title, std::string_view cell);
    void end_row() { ++rows_; }

    [[nodiscard]] const std::vector<std::string>& titles() const { return titles_; }
    /// Empty where that row's table had none.
    [[nodiscard]] std::string_view cell(std::size_t row, std::size_t column) const;

private:
    /// The cells one after another, since a string for each would take several times the memory.
    struct Column {
        std::string text;
        /// Where each row's cell starts, and where the last ends.
        std::vector<std::size_t> edges{0};
    };

    std::vector<std::string> titles_;
    std::vector<Column> columns_;
    std::size_t rows_ = 0;
};

/// As one cell of a CSV file, which a spreadsheet does not take for a formula.
std::string csv_cell(std::string_view text);

}  // namespace mws
