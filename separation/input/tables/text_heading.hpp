// What stands above the rows of a text table: remarks, a count, titles and units.
#pragma once

#include "separation/input/tables/row_reader.hpp"
#include "separation/input/tables/table.hpp"

namespace mws {

namespace limits {
inline constexpr std::size_t heading_bytes = std::size_t{2} << 20;
}

struct TextLine {
    std::uint64_t number = 0;
    /// With a comment's mark.
    std::string text;
    bool comment = false;
};

/// How the rows divide into cells.
struct TextLayout {
    /// For split_cells, or 0 for split_fields.
    char separator = 0;
    RowShape shape;
    /// Blanks around a cell are no part of its text.
    bool padded = true;

    /// Whether a cell can be empty without quotes.
    [[nodiscard]] bool delimited() const { return separator != 0 && separator != ' '; }
    /// Whether the row has the table's width.
    bool split(std::string_view row, Fields& cells) const;
};

struct TextHeading {
    TableHeading table;
    TextLayout layout;
    /// The line of the titles.
    std::string titles;
    /// The comments below the titles, and the rows that were read to find the heading's end.
    std::vector<TextLine> first_lines;
};

TextHeading read_text_heading(RowReader& lines, const TableRequest& request);
/// Reads the YAML header and the line of titles.
TextHeading read_ecsv_heading(RowReader& lines);
/// Astropy puts the same YAML into a FITS header. Throws ForeignFormat if it describes a SkyCoord
/// in a frame that only astropy converts.
void check_fits_frames(const std::string& yaml, const std::string& file);

/// The current line, and the further ones that a quoted cell runs through.
std::string whole_row(RowReader& lines, std::string_view separators);
/// The titles that a line would give to `row`. There are none unless the reader knows two.
std::vector<std::string> known_titles_in(const TextLine& line, std::string_view row,
                                         const TableRequest& request);

}  // namespace mws
