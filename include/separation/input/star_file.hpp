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

/// `columns` may give those of l, b and r, each as a title or a number from 1.
/// Throws InputError, with the file, the line and the cause.
std::vector<Star> read_star_file(const std::filesystem::path& path, const Warn& warn,
                                 const std::vector<std::string>& columns = {},
                                 const Pulse& pulse = {});

/// The same, which also keeps the table's other columns.
std::vector<Star> read_star_table(const std::filesystem::path& path, const Warn& warn,
                                  const std::vector<std::string>& columns, const Pulse& pulse,
                                  OtherColumns* others);

/// A count, then rows of l, b and r, as the original reads them.
std::string format_star_file(std::span<const Star> stars);

/// Warns if the catalogue called `name` lies largely outside the model's area, and says how.
void warn_if_outside_area(const std::string& name, std::span<const Star> stars, const Model& model,
                          const Warn& warn);

}  // namespace mws
