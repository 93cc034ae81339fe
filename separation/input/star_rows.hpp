// What the readers of a workunit's stars and of a survey's share.
#pragma once

#include "common/pulse.hpp"
#include "separation/input/tables/table_reader.hpp"

namespace mws {

/// For l, b and r.
ColumnRequest star_request(const std::vector<std::string>& columns);

/// Holds the table to its count, and to the limit.
void for_each_star_row(TableReader& table, const Warn& warn, const Pulse& pulse,
                       const std::function<void(const std::vector<double>& values)>& take);

}  // namespace mws
