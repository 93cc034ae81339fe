#include "separation/input/other_columns.hpp"

#include "separation/input/tables/fields.hpp"

namespace mws {

void OtherColumns::add(const std::string& title, std::string_view cell) {
    std::size_t column = 0;
    while (column < titles_.size() &&
           (titles_[column] != title || columns_[column].size() > rows_)) {
        ++column;
    }
    if (column == titles_.size()) {
        titles_.push_back(title);
        columns_.emplace_back();
    }
    columns_[column].resize(rows_ + 1);
    // A quoted cell comes with its inner quotes doubled.
    for (std::size_t at = 0; at < cell.size(); at += cell.substr(at).starts_with("\"\"") ? 2 : 1) {
        columns_[column].back() += cell[at];
    }
}

std::string_view OtherColumns::cell(std::size_t row, std::size_t column) const {
    return row < columns_[column].size() ? columns_[column][row] : std::string_view();
}

std::string csv_cell(std::string_view text) {
    const bool like_formula = text.find_first_of("=+-@\t") == 0 && !is_number(text);
    if (!like_formula && text.find_first_of(",;\"#\t\r\n") == std::string_view::npos) {
        return std::string(text);
    }
    std::string quoted = like_formula ? "\"'" : "\"";
    for (const char c : text) {
        quoted.append(c == '"' ? 2 : 1, c);
    }
    return quoted + '"';
}

}  // namespace mws
