// The titles of a table's columns, and how they are compared.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "separation/input/fields.hpp"

namespace mws {

struct Titles {
    /// As written, from the first column. None if the table has no titles.
    std::vector<std::string> cells;
    std::uint64_t line = 0;
    /// There is one for each column.
    bool fit = false;
    /// They are not just a remark that happens to use a column's name.
    bool certain = false;
};

/// For a message.
std::string listed(const Titles& titles);

/// Whether they are 0, 1, 2 and so on, as pandas heads columns that have no names.
bool counts_columns(const Fields& titles);

/// What is compared of a title, so that "Dist (kpc)" is "dist_kpc".
std::string title_key(std::string_view title);
/// The key of what stands before a unit or a remark: "dist" for "Dist (pc)".
std::string stem_key(std::string_view title);

/// The keys of the titles that a reader looks for. They tell a line of titles from other text.
using KnownTitles = std::set<std::string>;
bool is_known(std::string_view title, const KnownTitles& known);

}  // namespace mws
