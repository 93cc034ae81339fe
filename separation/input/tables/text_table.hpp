// Delimited text, under a heading of either kind.
#pragma once

#include <memory>

#include "separation/input/tables/text_heading.hpp"

namespace mws {

/// `lines` stands where the heading's reader left it. Any number of rows takes constant memory.
std::unique_ptr<Table> text_table(RowReader lines, TextHeading heading, TableRequest request);

}  // namespace mws
