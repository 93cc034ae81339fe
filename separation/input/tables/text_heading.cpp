#include "separation/input/tables/text_heading.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

#include "common/number.hpp"
#include "separation/input/tables/units.hpp"

namespace mws {
namespace {

using Words = std::vector<std::string>;

/// A line read as the titles of a row.
struct TitleLine {
    Words cells;
    TextLayout layout;
    /// There is a cell for each column.
    bool fits = false;
};

std::string_view without_mark(const TextLine& line) {
    const std::string_view text = line.text;
    return line.comment ? text.substr(std::min(text.find_first_not_of("# \t"), text.size())) : text;
}

Words words_of(const Fields& cells) {
    Words words;
    for (const std::string_view cell : cells) {
        words.emplace_back(trimmed(unquoted(cell)));
    }
    return words;
}

/// R's write.table gives its quoted row names no title.
bool fit_over(TitleLine& titles, std::string_view row) {
    Fields cells;
    TextLayout& layout = titles.layout;
    titles.fits = layout.split(row, cells);
    if (TextLayout named{layout.separator, {layout.shape.filled + 1, layout.shape.total + 1}};
        !titles.fits && row.starts_with('"') && named.split(row, cells)) {
        titles.cells.insert(titles.cells.begin(), "");
        layout.shape = named.shape;
        titles.fits = true;
    }
    return titles.fits;
}

TitleLine titles_over(const TextLine& line, std::string_view row) {
    // "Columns:" or "16119 stars," may lead into a comment's titles.
    std::string_view text = without_mark(line);
    const std::size_t end = text.find_first_of(":,;\t([");
    if (line.comment && end < text.size() &&
        (text[end] == ':' || is_number(text.substr(0, text.find(' '))))) {
        text.remove_prefix(end + 1);
    }
    Fields cells;
    std::optional<TitleLine> misfit;
    for (const char separator : {';', ',', '\t', '|'}) {
        for (const std::string_view form : {without_comment(text), text}) {
            const RowShape shape = split_cells(form, separator, cells);
            const bool padded = std::ranges::any_of(
                cells, [](auto cell) { return trimmed(cell).size() < cell.size(); });
            TitleLine titles{words_of(cells), {separator, shape, padded}};
            if (shape.filled > 1 && row.find(separator) < row.size() && fit_over(titles, row)) {
                return titles;
            }
            if (shape.filled > 1 && separator == '|') {
                misfit = titles;
            }
        }
    }
    if (misfit) {
        return *misfit;
    }
    TitleLine titles;
    separator_of(text) == ' ' ? split_cells(without_comment(text), ' ', cells)
                              : split_fields(text, cells);
    for (const std::string& word : words_of(cells)) {
        // "(deg)" and "[km/s]" are units, and "[Fe/H]" and "(g-r)" are not.
        const auto is_no_unit = [](char c) {
            return c == '-' || (c >= '0' && c <= 'Z' && c != ':');
        };
        if (!titles.cells.empty() && !unit_named(titles.cells[0]) &&
            word.find_first_of("([") == 0 && std::ranges::none_of(word, is_no_unit)) {
            titles.cells.back().append(" ").append(word);
        } else {
            titles.cells.push_back(word);
        }
    }
    titles.layout = {separator_of(row) == ' ' ? ' ' : '\0',
                     {titles.cells.size(), titles.cells.size()}};
    fit_over(titles, row);
    return titles;
}

std::size_t count_known(const Words& words, const TableRequest& request) {
    return static_cast<std::size_t>(std::ranges::count_if(words, request.knows));
}

/// An RDB table has the columns' types, N and S, in a ruler's place.
bool is_ruler(std::string_view text) {
    return text.find_first_not_of("-=+:|;, \t") == std::string_view::npos ||
           text.find_first_not_of("NS\t") == std::string_view::npos;
}

/// "h" and "mag" are titles too, so they alone make a row of units only below the titles.
bool are_units(const Words& words, const TableRequest& request, bool below_titles) {
    const auto is_unit = [&](auto& word) {
        return unit_named(word) && (below_titles || !request.knows(word));
    };
    const auto is_no_unit = [&](auto& word) {
        return !unit_named(word) &&
               (request.knows(word) || has_decimals(word) || (is_number(word) && word != "1"));
    };
    return std::ranges::any_of(words, is_unit) && std::ranges::none_of(words, is_no_unit);
}

bool is_fraction(std::string_view field) { return has_decimals(field) && is_number(field); }

/// In doubt a row is data, so that a typing error in it is reported and no row is lost.
bool is_data(std::string_view text, const Words& words, bool announced) {
    const auto values = static_cast<std::size_t>(std::ranges::count_if(
        words, [](auto& word) { return is_number(word) || sexagesimal_in(word); }));
    if (announced) {
        return has_decimals(text) || 2 * values >= std::max<std::size_t>(words.size(), 3) ||
               values == words.size();
    }
    return is_fraction(words.front()) || 2 * values > words.size() ||
           std::ranges::count_if(words, is_fraction) >= 3;
}

/// As pandas heads columns that have no names, even after some are dropped.
bool could_number_columns(const Words& words, std::size_t wanted) {
    const auto is_small = [&](std::string_view word) {
        return word.empty() || number_in<std::size_t>(word).value_or(-1) < words.size() + 10;
    };
    return words.size() >= wanted && std::ranges::all_of(words, is_small) &&
           std::set(words.begin(), words.end()).size() == words.size();
}

/// Reads up to the first row, and returns the lines above it.
std::vector<TextLine> read_to_first_row(RowReader& lines, const TableRequest& request,
                                        TextHeading& heading) {
    std::vector<TextLine> above;
    std::optional<TextLine> title_row;
    bool announced = false;
    Fields fields;
    for (std::size_t bytes = 0; lines.next_line();) {
        bytes += lines.text().size() + 1;
        if (bytes > limits::heading_bytes) {
            lines.refuse(
                fmt::format("no row of numbers within the limit of {} bytes of titles "
                            "and comments",
                            limits::heading_bytes));
        }
        TextLine line{lines.line(), "", split_fields(lines.text(), fields).filled == 0};
        line.text = line.comment ? std::string(lines.text()) : whole_row(lines, ",;|\t ");
        if (line.comment && line.text.find('#') == std::string::npos) {
            continue;
        }
        line.text.find('|') < line.text.size() ? split_cells(line.text, '|', fields)
                                               : split_fields(line.text, fields);
        const Words words = words_of(fields);
        const std::size_t known = count_known(titles_over(line, "").cells, request);
        if (double count = 0; words.size() == 1 && !heading.table.count &&
                              parse_number(words[0], count) && count >= 0 &&
                              count == std::floor(count)) {
            heading.table.count = {count, line.number};
            announced = true;
            continue;
        }
        bool data = !line.comment && !is_ruler(line.text);
        if (data && title_row) {
            // A row may lack every number.
            const TitleLine titles = titles_over(*title_row, line.text);
            const Words cells =
                titles.fits && titles.layout.split(line.text, fields) ? words_of(fields) : words;
            data = !are_units(cells, request, true) &&
                   (is_data(line.text, words, true) ||
                    (titles.fits &&
                     (titles.layout.delimited() || std::ranges::any_of(cells, is_gap))));
        } else if (data && known >= 2 && !is_fraction(words.front())) {
            title_row = line;
            data = false;
        } else if (data) {
            data = is_data(line.text, words, announced);
        }
        if (!data) {
            announced |= known >= 3;
            above.push_back(std::move(line));
            continue;
        }
        heading.first_lines.push_back(line);
        if (!announced && !title_row && could_number_columns(words, request.values) &&
            lines.next_row()) {
            // Only the next row tells such titles from data.
            heading.first_lines.push_back({lines.line(), std::string(lines.text())});
            if (std::ranges::any_of(lines.fields(), is_fraction)) {
                above.push_back(std::move(line));
                heading.first_lines.erase(heading.first_lines.begin());
            }
        }
        break;
    }
    return above;
}

/// From comments such as SExtractor's, "#  2 DELTA_J2000  Declination  [deg]".
std::vector<TableColumn> numbered_columns(const std::vector<TextLine>& above) {
    std::vector<TableColumn> columns;
    Fields words;
    for (const TextLine& line : above) {
        if (line.comment && split_cells(without_mark(line), ' ', words).filled > 1 &&
            number_in<std::size_t>(words[0]) == columns.size() + 1) {
            const bool has_unit = words.size() > 2 && words.back().starts_with('[');
            columns.push_back({std::string(words[1]), std::string(has_unit ? words.back() : "")});
        }
    }
    return columns;
}

/// From a comment such as "#97939" or "# 16119 stars".
std::optional<RowCount> remarked_count(const std::vector<TextLine>& above) {
    Fields words;
    for (const TextLine& line : above) {
        if (double count = 0; split_fields(without_mark(line), words).filled > 0 &&
                              parse_number(words[0], count) &&
                              (words.size() == 1 || title_key(words[1]).starts_with("star"))) {
            return RowCount{count, line.number};
        }
    }
    return {};
}

/// Of several lines, two known titles count most, then a title for each column, then being no
/// comment. The last wins a tie.
const TextLine* title_line(const std::vector<TextLine>& above, std::string_view row,
                           const TableRequest& request) {
    const TextLine* best = nullptr;
    std::tuple<bool, bool, bool, std::size_t> best_rank;
    for (const TextLine& line : above) {
        const TitleLine titles = titles_over(line, row);
        const Words& cells = titles.cells;
        const std::size_t known = count_known(cells, request);
        // "# A short remark" and "Stripe 15 stars" have a word for each column by chance.
        const auto numbers = static_cast<std::size_t>(std::ranges::count_if(cells, is_number));
        const bool remark = known == 0 && cells.size() <= 3 && !titles.layout.delimited() &&
                            (line.comment || (numbers > 0 && numbers < cells.size()));
        const std::tuple rank{known >= 2, titles.fits, !line.comment, known};
        if (rank >= best_rank && !is_ruler(without_mark(line)) &&
            !are_units(cells, request, false) &&
            (titles.fits ? !remark : known >= 2 && (!line.comment || 2 * known > cells.size()))) {
            best = &line;
            best_rank = rank;
        }
    }
    return best;
}

/// Takes the units, and notes the comments, from the lines between the titles and the rows.
void read_below_titles(std::span<const TextLine> below, const std::string& file,
                       const TableRequest& request, TextHeading& heading) {
    const std::string row = heading.first_lines.front().text;
    std::vector<TableColumn>& columns = heading.table.columns;
    for (const TextLine& line : below) {
        TitleLine units = titles_over(line, row);
        if (Fields cells; !units.fits && heading.layout.split(without_mark(line), cells)) {
            units = {words_of(cells), heading.layout, true};
        }
        const auto converts = [](auto& word) {
            return unit_named(word).value_or(Unit{}).factor != 1;
        };
        if (is_ruler(without_mark(line))) {
            heading.layout.padded = true;
        } else if (!are_units(units.cells, request, true)) {
            if (line.comment) {
                heading.first_lines.insert(heading.first_lines.end() - 1, line);
            }
        } else if (units.fits) {
            for (std::size_t at = 0; at < std::min(columns.size(), units.cells.size()); ++at) {
                columns[at].unit = units.cells[at];
            }
        } else if (std::ranges::any_of(units.cells, converts)) {
            refuse_input(file, line.number,
                         "these units do not fit the columns; give each column one, or put them "
                         "in the titles, as in dist_pc");
        }
    }
}

}  // namespace

bool TextLayout::split(std::string_view row, Fields& cells) const {
    const auto fits = [&](std::string_view text, char mark) {
        return (mark == 0 ? split_fields(text, cells) : split_cells(text, mark, cells)).fits(shape);
    };
    // A # is text if the row needs it. Tabs may be padding or hold empty cells.
    return fits(row, separator) || fits(without_comment(row), separator) ||
           (!delimited() && fits(without_comment(row), separator_of(row))) ||
           (separator != 0 && fits(row, 0));
}

std::string whole_row(RowReader& lines, std::string_view separators) {
    std::string row(lines.text());
    const std::uint64_t first = lines.line();
    // A comment's quotes open nothing.
    for (bool open = ends_in_quotes(without_comment(row), separators) ||
                     (separators.size() == 1 && ends_in_quotes(row, separators));
         open; open = ends_in_quotes(row, separators)) {
        row += lines.line_ending();
        if (row.size() > limits::line_bytes || !lines.next_line()) {
            refuse_input(lines.name(), first, "a quote is not closed");
        }
        row += lines.text();
    }
    return row;
}

std::vector<std::string> known_titles_in(const TextLine& line, std::string_view row,
                                         const TableRequest& request) {
    const TitleLine titles = titles_over(line, row);
    return titles.fits && count_known(titles.cells, request) >= 2 ? titles.cells : Words();
}

TextHeading read_text_heading(RowReader& lines, const TableRequest& request) {
    TextHeading heading;
    TableHeading& table = heading.table;
    const std::vector<TextLine> above = read_to_first_row(lines, request, heading);
    if (heading.first_lines.empty()) {
        return heading;
    }
    const TextLine row = heading.first_lines.front();
    Fields cells;
    heading.layout.separator = row.text.find('|') < row.text.size() ? '|' : '\0';
    heading.layout.shape = heading.layout.separator == 0 ? split_fields(row.text, cells)
                                                         : split_cells(row.text, '|', cells);
    const std::size_t width = heading.layout.shape.filled;
    table.columns.resize(heading.layout.shape.total);
    table.line = row.number;
    table.remarked_count = remarked_count(above);
    // The original's files have a count, and whatever remarks and further columns.
    const bool counted = table.count || table.remarked_count;

    const TextLine* const line = title_line(above, row.text, request);
    const TitleLine titles = line != nullptr ? titles_over(*line, row.text) : TitleLine();
    if (auto numbered = numbered_columns(above);
        numbered.size() == width && count_known(titles.cells, request) < 3) {
        std::ranges::move(numbered, table.columns.begin());
        table.titled = true;
    } else if (titles.fits) {
        heading.layout = titles.layout;
        heading.titles = line->text;
        table.columns.assign(titles.cells.size(), {});
        std::ranges::transform(titles.cells, table.columns.begin(),
                               [](auto& title) { return TableColumn{title}; });
        table.titled = true;
        table.line = line->number;
        read_below_titles({line + 1, above.data() + above.size()}, lines.name(), request, heading);
    } else if (const std::string list = fmt::format("{}", fmt::join(titles.cells, ", "));
               line != nullptr && !(counted && list.starts_with("l, b, r"))) {
        table.doubt = fmt::format("the titles {} on line {} do not fit this row's {} cells",
                                  excerpt(list, 400), line->number, width);
    } else if (!counted && width > request.values && !above.empty()) {
        table.doubt =
            fmt::format("the text above this row has no title for each of its {} cells", width);
    }
    return heading;
}

}  // namespace mws
