#include "separation/input/table_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <utility>

namespace mws {
namespace {

RowShape split_row(std::string_view row, char separator, Fields& cells) {
    if (separator == 0) {
        split_fields(row, cells);
        return {0, cells.size(), cells.size()};
    }
    const std::size_t total = split_cells(row, separator, cells);
    return {separator, cells.size(), total};
}

/// With no titles to go by, tabs may be padding, and blanks may separate numbers beside them.
RowShape own_shape(std::string_view row) {
    Fields cells;
    const char separator = separator_of(row);
    const RowShape shape = split_row(row, separator, cells);
    const auto is_loose = [&](std::string_view cell) {
        const std::size_t blank = cell.find_first_of(" \t");
        return blank < cell.size() ? is_number(cell.substr(0, blank))
                                   : cell.empty() && separator == '\t';
    };
    return separator == ' ' || std::ranges::any_of(cells, is_loose) ? split_row(row, 0, cells)
                                                                    : shape;
}

/// Drops "Columns:" or "16119 stars,".
std::string_view without_lead_in(const HeadingLine& line) {
    const std::string_view text = line.text;
    const std::size_t end = text.find_first_of(":,;\t");
    const bool counts = line.comment && is_number(text.substr(0, text.find(' ')));
    return end < text.size() && (counts || text[end] == ':') ? trimmed(text.substr(end + 1)) : text;
}

/// As "(deg)" and "[km/s]" are, and "[Fe/H]" and "(g-r)" are not.
bool is_unit(std::string_view word) {
    return (word.starts_with('(') || word.starts_with('[')) &&
           std::ranges::none_of(word, [](char c) { return c == '-' || (c >= '0' && c <= 'Z'); });
}

/// Reads a line as the titles of `row`, and gives the shape that the table then has.
std::pair<Titles, RowShape> titles_over(const HeadingLine& line, std::string_view row,
                                        const RowShape& untitled) {
    const std::string_view text = without_lead_in(line);
    Fields words;
    Fields cells;
    for (const char separator : {';', ',', '\t'}) {
        const RowShape shape = split_row(text, separator, words);
        if (shape.filled > 1 && shape.fits(split_row(row, separator, cells))) {
            return {{{words.begin(), words.end()}, line.line, true}, shape};
        }
    }
    Titles titles{.line = line.line};
    split_fields(text, words);
    for (const std::string_view word : words) {
        if (is_unit(word) && !titles.cells.empty()) {
            titles.cells.back().append(" ").append(word);
        } else {
            titles.cells.emplace_back(word);
        }
    }
    const RowShape shape{untitled.separator, titles.cells.size(), titles.cells.size()};
    titles.fit = shape.fits(untitled);
    return {titles, titles.fit ? shape : untitled};
}

/// Whether a line with fewer than two known titles is more than a remark.
bool looks_like_titles(const Titles& titles, bool comment, bool names_one, bool just_above) {
    if (std::ranges::any_of(titles.cells, is_number)) {
        return titles.fit && just_above && !comment;
    }
    return comment ? titles.fit && (just_above || names_one)
                   : titles.fit || (just_above && titles.cells.size() > 1);
}

}  // namespace

TableReader::TableReader(const std::filesystem::path& path, const KnownTitles& known)
    : rows_(path),
      heading_(read_table_heading(rows_, known)),
      before_first_row_(heading_.has_rows) {
    if (heading_.has_rows) {
        shape_ = own_shape(rows_.text());
        find_titles(known);
    }
}

void TableReader::find_titles(const KnownTitles& known) {
    const RowShape untitled = shape_;
    std::tuple<bool, bool, std::ptrdiff_t> best;
    for (const HeadingLine& line : heading_.lines) {
        auto [titles, shape] = titles_over(line, rows_.text(), untitled);
        const auto named = std::ranges::count_if(
            titles.cells, [&](const std::string& title) { return is_known(title, known); });
        const bool just_above = line.line + 1 == rows_.line();
        const std::tuple rank{titles.fit && named > 0, titles.fit && !line.comment, named};
        if (rank >= best &&
            (named >= 2 || looks_like_titles(titles, line.comment, named == 1, just_above))) {
            titles.certain = titles.fit ? !line.comment || named >= 2 : !line.comment && named >= 3;
            titles_ = std::move(titles);
            shape_ = shape;
            best = rank;
        }
    }
}

bool TableReader::next_row() {
    while (std::exchange(before_first_row_, false) || rows_.next_line()) {
        row_ = split_row(rows_.text(), shape_.separator, cells_);
        if (!row_fits() && shape_.separator != 0) {
            // It may be padded with tabs, or come from a file with another separator.
            Fields loose;
            const RowShape shape = split_row(rows_.text(), 0, loose);
            if (shape.fits(shape_) || loose.empty() || row_.total == 1) {
                row_ = shape;
                cells_ = std::move(loose);
            }
        }
        if (cells_.empty()) {
            continue;
        }
        // Its label stands in a column of names, so its sums would be read as values.
        if (cells_.front().size() == 5 && title_key(cells_.front()) == "total") {
            refuse("this is a spreadsheet's row of totals; remove it");
        }
        return true;
    }
    return false;
}

std::string TableReader::misfit() const {
    return fmt::format("the row has {} cells, but {} {}", row_.filled,
                       titles_.fit ? fmt::format("the titles on line {} are for", titles_.line)
                                   : "the first row has",
                       width());
}

}  // namespace mws
