// Which of a table's columns hold the quantities that a reader wants. None is guessed in silence.
#pragma once

#include "common/error.hpp"
#include "separation/input/tables/table_heading.hpp"

namespace mws {

/// From 0. The user decides, or else the titles. Where they cannot, the columns are taken in order
/// with a warning, unless a title says otherwise: that is an InputError.
std::vector<std::size_t> choose_columns(const std::string& file, const TableHeading& heading,
                                        const ColumnRequest& request, const Warn& warn);

}  // namespace mws
