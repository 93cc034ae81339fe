#include "separation/input/other_columns.hpp"

#include "separation/input/tables/fields.hpp"

namespace mws {

void OtherColumns::add(const std::string& title, std::string_view cell) {
    std::size_t column = 0;
    while (column < titles_.size() &&
           (titles_[column] != title || columns_[column].edges.size() > rows_ + 1)) {
        ++column;
    }
    if (column == titles_.size()) {
        titles_.push_back(title);
        columns_.emplace_back();
    }
    auto& [text, edges] = columns_[column];
    edges.resize(rows_ + 1, text.size());
    text += cell;
    edges.push_back(text.size());
}

std::string_view OtherColumns::cell(std::size_t row, std::size_t column) const {
    const auto& [text, edges] = columns_[column];
    return row + 1 < edges.size()
               ? std::string_view(text).substr(edges[row], edges[row + 1] - edges[row])
               : std::string_view();
}

std::string csv_cell(std::string_view text) {
    // A signed number or angle, as -01:20:20.4, names nothing that could run, and nor does a dash.
    const std::string_view bare = trimmed(text);
    const bool signed_value =
        bare.find_first_of("+-") == 0 &&
        (is_number(bare) || bare.find_first_not_of('-') == std::string_view::npos ||
         bare.find_first_not_of("0123456789 :.,dms'\"\xC2\xB0", 1) == std::string_view::npos);
    const bool like_formula =
        !signed_value && (bare.find_first_of("=+-@") == 0 || text.find_first_of("\t\r") == 0);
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
