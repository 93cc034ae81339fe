#include "separation/input/tables/table_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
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

}  // namespace

TableReader::TableReader(const std::filesystem::path& path, ColumnRequest request, const Warn& warn)
    : rows_(path),
      request_(std::move(request)),
      warn_(warn ? warn : [](const std::string&) {}),
      heading_(read_table_heading(rows_, request_)) {
    if (request_.narrowed) {
        request_ = request_.narrowed(heading_.titles.cells);
    }
    values_.resize(request_.wanted.size());
    if (heading_.first_rows.empty()) {
        return;
    }
    columns_ = choose_columns(name(), heading_, request_, warn_);
    leading_ = std::ranges::is_sorted(columns_) && columns_.back() < values_.size();
    if (leading_ && heading_.titles.shape.filled == values_.size()) {
        plain_separator_ = separator_of(heading_.first_rows.front().text);
    }
    for (const Line& line : heading_.lines) {
        if (line.comment && line.number > heading_.titles.line.number) {
            check_comment(line);
        }
    }
}

/// Tabs may be padding or hold empty cells, so a row that misfits one way is tried the other.
bool TableReader::split(std::string_view row) {
    const RowShape& shape = heading_.titles.shape;
    fits_ = split_fields(row, cells_, shape.separator).fits(shape);
    if (Fields other;
        !fits_ && !cells_.empty() &&
        split_fields(row, other, shape.separator == ' ' ? separator_of(row) : ' ').fits(shape)) {
        cells_ = other;
        fits_ = true;
    }
    return !cells_.empty();
}

void TableReader::check_comment(const Line& comment) {
    const auto is_value = [&](std::size_t at) {
        return at < cells_.size() && is_number(cells_[at]);
    };
    const bool like_row = std::ranges::count(columns_, 0) == 0 && split(comment.text) && fits_ &&
                          std::ranges::all_of(columns_, is_value);
    const Titles titles = titles_over(comment, heading_.first_rows.front().text);
    const bool like_titles = titles.fit && count_known(titles.cells, request_) >= 2 &&
                             titles.cells != heading_.titles.cells;
    if ((like_row || like_titles) && !std::exchange(warned_of_comment_, true)) {
        warn_(fmt::format("{}:{}: {} looks like {}, but was passed over as a comment", name(),
                          comment.number, excerpt(comment.text),
                          like_row ? "a row" : "other titles"));
    }
}

bool TableReader::next_row() {
    if (first_rows_read_ < heading_.first_rows.size()) {
        const Line& row = heading_.first_rows[first_rows_read_++];
        line_ = row.number;
        return split(row.text);
    }
    while (rows_.next_line()) {
        line_ = rows_.line();
        cells_.clear();
        if ((plain_separator_ != 0 && read_plain(rows_.text(), plain_separator_, values_)) ||
            split(rows_.text())) {
            return true;
        }
        if (const Line comment = comment_at(rows_); !comment.text.empty()) {
            check_comment(comment);
        }
    }
    line_ = rows_.line();
    return false;
}

void TableReader::keep_other_cells(OtherColumns& others) const {
    const Titles& titles = heading_.titles;
    for (std::size_t column = 0; column < cells_.size(); ++column) {
        if (std::ranges::count(columns_, column) == 0) {
            const bool titled =
                titles.fit && column < titles.cells.size() && !titles.cells[column].empty();
            others.add(titled ? titles.cells[column] : fmt::format("column{}", column + 1),
                       cells_[column]);
        }
    }
    others.end_row();
}

const std::vector<double>& TableReader::values() {
    if (cells_.empty()) {
        return values_;
    }
    // Its label stands in a column of names, so its sums would be read as values.
    if (const std::string key = leading_ ? "" : title_key(cells_.front());
        key == "total" || key == "mean") {
        refuse("this is a spreadsheet's row of totals; remove it");
    }
    const Titles& titles = heading_.titles;
    const auto misfit = [&] {
        return fmt::format("the row has {} cells, but the table has {} columns", cells_.size(),
                           titles.shape.filled);
    };
    if (request_.catalogue ? !fits_ && !leading_ && !titles.cells.empty()
                           : !fits_ || cells_.size() > titles.shape.filled) {
        refuse(misfit());
    }
    for (std::size_t index = 0; index < values_.size(); ++index) {
        values_[index] = rows_.number(cells_, columns_[index], wanted(index).noun);
    }
    if (!fits_ && !std::exchange(warned_of_width_, true)) {
        warn_(
            fmt::format("{}:{}: {}; took the same columns of every row", name(), line_, misfit()));
    }
    return values_;
}

}  // namespace mws
