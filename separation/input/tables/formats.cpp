#include "separation/input/tables/formats.hpp"

#include <fmt/format.h>

#include "separation/input/tables/fits_table.hpp"
#include "separation/input/tables/text_table.hpp"

namespace mws {
namespace {

struct NamedFormat {
    std::string_view name;
    std::string_view astropy_format;
};

/// IPAC's titles stand between bars, and its rows have none.
bool is_ipac(std::string_view start) {
    const std::size_t titles = start.starts_with('|') ? 0 : start.find("\n|");
    if (titles == std::string_view::npos || start.find_first_of("\\|") != 0) {
        return false;
    }
    for (std::size_t end = start.find('\n', titles + 1); end < start.size() - 1;
         end = start.find('\n', end + 1)) {
        if (start[end + 1] != '|') {
            return std::string_view("+\r\n").find(start[end + 1]) == std::string_view::npos;
        }
    }
    return false;
}

std::optional<NamedFormat> foreign_format(std::string_view start) {
    // The rows of a star file are not searched.
    if (start.find_first_of("0123456789") == 0) {
        return {};
    }
    const auto has = [&](std::string_view text) { return start.find(text) < start.size(); };
    if (start.starts_with('<') && (has("<VOTABLE") || has(":VOTABLE"))) {
        return {{"a VOTable", "votable"}};
    }
    if (start.starts_with('<') && (has("<table") || has("<TABLE"))) {
        return {{"an HTML table", "ascii.html"}};
    }
    if (has("\nByte-by-byte Description")) {
        return {{"a journal's machine-readable table (MRT, CDS)", "ascii.cds"}};
    }
    if (start.starts_with("\\begin{")) {
        return {{"a LaTeX table", has("{deluxetable") ? "ascii.aastex" : "ascii.latex"}};
    }
    if (start.starts_with("<HEADER>")) {
        return {{"a HEASARC table (TDAT)", "ascii.tdat"}};
    }
    if (is_ipac(start)) {
        return {{"an IPAC table", "ascii.ipac"}};
    }
    if (start.starts_with("PAR1") && has({"\0", 1})) {
        return {{"a Parquet table", "parquet"}};
    }
    if (start.starts_with("\x89HDF")) {
        return {{"an HDF5 file", "hdf5"}};
    }
    return {};
}

/// Spells a name for Python's single quotes within the shell's double ones.
std::string escaped(const std::filesystem::path& name) {
    std::string text;
    for (const char c : name.generic_string()) {
        const bool special = std::string_view("'\"\\$`!\n").find(c) != std::string_view::npos;
        text += special ? fmt::format("\\x{:02x}", static_cast<int>(c)) : std::string(1, c);
    }
    return text;
}

}  // namespace

TableFormat table_format(std::string_view start) {
    return start.starts_with("SIMPLE  =") ? TableFormat::fits
           : start.starts_with("# %ECSV") ? TableFormat::ecsv
           : foreign_format(start)        ? TableFormat::foreign
                                          : TableFormat::text;
}

std::unique_ptr<Table> open_table(const std::filesystem::path& path, TableRequest request) {
    RowReader lines(path);
    const std::string_view start = lines.ahead();
    const TableFormat format = table_format(start);
    if (format == TableFormat::fits) {
        return fits_table(path);
    }
    if (format == TableFormat::foreign) {
        const auto [name, astropy_format] = *foreign_format(start);
        throw ForeignFormat(
            fmt::format("{0}: this is {1}, which only the Python package reads. Convert it with\n"
                        "  python3 -c \"from astropy.table import Table; Table.read('{5}', "
                        "format='{2}'{3}).write('{4}.ecsv')\"",
                        lines.name(), name, astropy_format,
                        astropy_format == "votable" ? ", use_names_over_ids=True" : "",
                        escaped(std::filesystem::path(path).replace_extension()), escaped(path)),
            astropy_format);
    }
    if (start.starts_with("BZh") || start.starts_with("\xFD\x37zXZ") ||
        start.starts_with("PK\x03\x04")) {
        throw ForeignFormat(fmt::format("{}: this is a workbook, or is packed by zip, bzip2 or xz; "
                                        "save it as CSV, or unpack it",
                                        lines.name()),
                            "");
    }
    TextHeading heading =
        format == TableFormat::ecsv ? read_ecsv_heading(lines) : read_text_heading(lines, request);
    return text_table(std::move(lines), std::move(heading), std::move(request));
}

}  // namespace mws
