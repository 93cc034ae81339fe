#include "separation/input/tables/text_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <utility>

namespace mws {
namespace {

/// Up to 15 digits and their power of ten are exact, so the quotient is rounded as from_chars is.
std::from_chars_result read_short(const char* start, const char* end, double& value) {
    static constexpr double powers[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9};
    const bool negative = start != end && *start == '-';
    const char* at = start + (negative ? 1 : 0);
    std::uint64_t digits = 0;
    const auto take_digits = [&] {
        const char* const first = at;
        for (std::uint64_t digit = 0;
             at != end && (digit = static_cast<unsigned char>(*at) - std::uint64_t{'0'}) < 10;
             ++at) {
            digits = 10 * digits + digit;
        }
        return at - first;
    };
    const auto whole = take_digits();
    const auto places = at != end && *at == '.' ? (++at, take_digits()) : 0;
    if (whole == 0 || whole > 6 || places > 9 || (at != end && *at > ';')) {
        return std::from_chars(start, end, value);
    }
    value = static_cast<double>(static_cast<std::int64_t>(digits)) /
            (negative ? -powers[places] : powers[places]);
    return {at, std::errc()};
}

/// Reading a catalogue is a good part of a short run, so a row of bare numbers is never split.
bool read_plain(std::string_view row, char separator, std::vector<double>& values) {
    const char* at = row.data();
    const char* const end = at + row.size();
    const bool is_short = row.size() < 13 * values.size();
    for (double& value : values) {
        while (at != end && *at == ' ') {
            ++at;
        }
        const auto read = is_short ? read_short(at, end, value) : std::from_chars(at, end, value);
        at = read.ptr == end ? end : read.ptr + 1;
        if (read.ec != std::errc() || (read.ptr != end && *read.ptr != separator)) {
            return false;
        }
    }
    return at == end;
}

class TextTable final : public Table {
public:
    TextTable(RowReader lines, TextHeading heading, TableRequest request)
        : Table(lines.name()),
          lines_(std::move(lines)),
          request_(std::move(request)),
          layout_(heading.layout),
          titles_(std::move(heading.titles)),
          first_lines_(std::move(heading.first_lines)),
          values_(request_.values) {
        heading_ = std::move(heading.table);
        if (const auto row = std::ranges::find(first_lines_, false, &TextLine::comment);
            row != first_lines_.end()) {
            first_row_ = row->text;
        }
        if (heading_.columns.size() == values_.size()) {
            plain_separator_ = layout_.delimited() ? layout_.separator : separator_of(first_row_);
        }
    }

    bool next_row() override {
        while (first_lines_read_ < first_lines_.size()) {
            const TextLine& line = first_lines_[first_lines_read_++];
            place_ = line.number;
            if (take(line.text)) {
                return true;
            }
        }
        while (lines_.next_line()) {
            place_ = lines_.line();
            row_ = lines_.text();
            if (plain_separator_ != 0 && read_plain(row_, plain_separator_, values_)) {
                numbers_ = values_;
                cells_.clear();
                return true;
            }
            numbers_ = {};
            if (row_.find('"') < row_.size() && !is_comment(row_)) {
                row_ = joined_ =
                    whole_row(lines_, layout_.delimited() ? std::string_view(&layout_.separator, 1)
                                                          : ",;\t ");
            }
            if (take(row_)) {
                return true;
            }
        }
        place_ = lines_.line();
        return false;
    }

    std::string text(std::size_t column) override {
        if (cells_.empty()) {
            layout_.split(row_, cells_);
        }
        return unquoted(layout_.padded ? trimmed(cell(column)) : cell(column));
    }

    [[noreturn]] void refuse(std::string_view cause) const override {
        refuse_input(name(), place_, cause);
    }

private:
    static bool is_comment(std::string_view row) {
        row = row.substr(std::min(row.find_first_not_of(' '), row.size()));
        return row.starts_with('#') && !is_spreadsheet_error(row);
    }

    [[nodiscard]] std::string_view cell(std::size_t column) const {
        return column < cells_.size() ? cells_[column] : "";
    }

    std::optional<double> read_number(std::size_t column) override {
        const std::string_view bare = trimmed(cell(column));
        double value = 0;
        if (const auto read = std::from_chars(bare.data(), bare.data() + bare.size(), value);
            read.ptr == bare.data() + bare.size() && read.ec == std::errc()) {
            return value;
        }
        const std::string word =
            unquoted(column + 1 == cells_.size() ? without_comment(bare) : bare);
        if (!parse_number(trimmed(word), value)) {
            return {};
        }
        const auto has_point = [](std::string_view other) {
            return other.find('.') < other.size() && is_number(trimmed(unquoted(other)));
        };
        // No count of thousands starts with 0.
        if (word.size() > 4 && word[word.size() - 4] == ',' && std::abs(value) >= 1 &&
            std::ranges::any_of(cells_, has_point)) {
            refuse(
                fmt::format("the comma in {} may mark thousands or decimals; remove it, or "
                            "write a point",
                            excerpt(word)));
        }
        return value;
    }

    /// Splits a row, or returns false for a line that is none.
    bool take(std::string_view row) {
        row_ = row;
        if (is_comment(row)) {
            check_comment(row);
            return false;
        }
        // The titles come again where files were joined, and a ruler may close a table.
        if (row == titles_ ||
            without_comment(row).find_first_not_of(",;|\"=+ \t") == std::string_view::npos) {
            return false;
        }
        if (!layout_.split(row, cells_)) {
            if (row.find_first_not_of("-+| ") == std::string_view::npos) {
                return false;
            }
            refuse(fmt::format("the row has {} cells, but the table has {} columns",
                               layout_.delimited()
                                   ? split_cells(row, layout_.separator, cells_).total
                                   : split_fields(row, cells_).filled,
                               layout_.shape.filled));
        }
        if (first_row_.empty()) {
            first_row_ = row;
        }
        check_label();
        check_quoted_lines(row);
        return true;
    }

    /// A label stands in a column of names, so the sums beside it would be read as values.
    void check_label() const {
        constexpr std::string_view labels[] = {"total", "sum", "mean", "average"};
        if (const std::string_view first = cells_.front();
            first.size() < 12 && first.find_first_of("TSMAtsma") < first.size() &&
            std::ranges::count(labels, title_key(unquoted(first))) > 0) {
            refuse("this is a spreadsheet's row of totals; remove it");
        }
    }

    /// Two stray quotes would swallow the rows between them.
    void check_quoted_lines(std::string_view row) const {
        const std::size_t end = row.find('\n');
        if (end == std::string_view::npos) {
            return;
        }
        Fields cells;
        const std::string_view next = row.substr(end + 1, row.find('\n', end + 1) - end - 1);
        if (layout_.split(next, cells) && std::ranges::count_if(cells, is_number) >= 2) {
            refuse("a quoted cell runs on through lines that look like rows; close its quote");
        }
    }

    /// A comment may be a row whose id starts with #, or the titles of another table.
    void check_comment(std::string_view comment) const {
        Fields cells;
        Fields first;
        if (comment.size() > 1 && comment[1] != ' ' && comment[1] != '#' &&
            layout_.split(comment.substr(1), cells) &&
            std::ranges::count_if(cells, is_number) >= 2 && layout_.split(first_row_, first) &&
            !is_number(trimmed(first.front()))) {
            refuse(
                fmt::format("{} may be a row or a comment; quote its first cell, or put a "
                            "blank after the #",
                            excerpt(comment)));
        }
        const auto titles = known_titles_in({0, std::string(comment), true}, first_row_, request_);
        if (heading_.titled && !titles.empty() &&
            !std::ranges::equal(titles, heading_.columns, {}, {}, &TableColumn::title)) {
            refuse(fmt::format("{} looks like the titles of another table; give each table a file",
                               excerpt(comment)));
        }
    }

    RowReader lines_;
    TableRequest request_;
    TextLayout layout_;
    std::string titles_;
    std::vector<TextLine> first_lines_;
    std::size_t first_lines_read_ = 0;
    std::string first_row_;
    /// What separates the rows, if they may hold nothing but the wanted numbers.
    char plain_separator_ = 0;
    std::vector<double> values_;
    std::string_view row_;
    /// Holds a row that has quotes.
    std::string joined_;
    /// None while a row of bare numbers is not yet split.
    Fields cells_;
};

}  // namespace

std::unique_ptr<Table> text_table(RowReader lines, TextHeading heading, TableRequest request) {
    return std::make_unique<TextTable>(std::move(lines), std::move(heading), std::move(request));
}

}  // namespace mws
