// The first table of a FITS file, binary or ASCII, through CFITSIO.
#pragma once

#include <filesystem>
#include <memory>

#include "separation/input/tables/table.hpp"

namespace mws {

class FitsTable : public Table {
public:
    /// From the table's header, or else the file's first. Empty if neither has it.
    virtual std::string keyword(const char* key) = 0;
    /// Of a column whose cells may be arrays: how many values it has in all, and some of them. A
    /// null value is NaN.
    virtual std::uint64_t value_count(std::size_t column) = 0;
    virtual void read_values(std::size_t column, std::uint64_t first, std::span<double> values) = 0;
    virtual void read_values(std::size_t column, std::uint64_t first,
                             std::span<long long> values) = 0;

protected:
    using Table::Table;
};

/// Throws InputError, which is a ForeignFormat if CFITSIO is not there.
std::unique_ptr<FitsTable> fits_table(const std::filesystem::path& path);

}  // namespace mws
