// Tells a table's format from its first bytes, and opens it.
#pragma once

#include <filesystem>
#include <memory>

#include "common/error.hpp"
#include "separation/input/tables/table.hpp"

namespace mws {

/// The file is a table that this program does not read. The message says how to convert it.
class ForeignFormat : public InputError {
public:
    ForeignFormat(const std::string& message, std::string_view format)
        : InputError(message), astropy_format(format) {}

    /// Empty if the format has no name here.
    std::string_view astropy_format;
};

enum class TableFormat { text, ecsv, fits, foreign };

/// `start` is the beginning of the file, after gzip.
TableFormat table_format(std::string_view start);

/// Throws InputError.
std::unique_ptr<Table> open_table(const std::filesystem::path& path, TableRequest request);

}  // namespace mws
