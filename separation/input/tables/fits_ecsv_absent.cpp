// Stands in for the readers of FITS and ECSV, in a build without their libraries.
#include <fmt/format.h>

#include "separation/input/tables/fits_table.hpp"
#include "separation/input/tables/formats.hpp"
#include "separation/input/tables/text_heading.hpp"

namespace mws {
namespace {

[[noreturn]] void refuse_format(const std::string& file, std::string_view name,
                                std::string_view astropy_format) {
    throw ForeignFormat(fmt::format("{}: this build reads no {}; `pack`, in a build with "
                                    "MWS_FITS_ECSV, writes a survey's tables as plain text",
                                    file, name),
                        astropy_format);
}

}  // namespace

std::unique_ptr<FitsTable> fits_table(const std::filesystem::path& path) {
    refuse_format(path.string(), "FITS", "fits");
}

TextHeading read_ecsv_heading(RowReader& lines) {
    refuse_format(lines.name(), "ECSV", "ascii.ecsv");
}

}  // namespace mws
