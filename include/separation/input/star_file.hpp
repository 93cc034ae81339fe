#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "common/error.hpp"
#include "common/pulse.hpp"
#include "separation/input/other_columns.hpp"
#include "separation/model/model.hpp"

namespace mws {

/// `columns` are the words of --columns. Rows that lack a value are left out, and `warn` hears how
/// many. Throws InputError, with the file, the line and the cause.
std::vector<Star> read_star_file(const std::filesystem::path& path, const Warn& warn,
                                 const std::vector<std::string>& columns = {},
                                 const Pulse& pulse = {});

/// The same, which also keeps the table's other columns, and tells `note` of the rows left out.
std::vector<Star> read_star_table(const std::filesystem::path& path, const Warn& warn,
                                  const std::vector<std::string>& columns, const Pulse& pulse,
                                  OtherColumns* others, const Warn& note = {});

/// A count, then rows of l, b and r, as the original reads them.
std::string format_star_file(std::span<const Star> stars);

/// Warns if the catalogue called `name` lies largely outside the model's area, and says how.
void warn_if_outside_area(const std::string& name, std::span<const Star> stars, const Model& model,
                          const Warn& warn);

}  // namespace mws
