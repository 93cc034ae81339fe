// What a reader wants of a table, and what the titles of its columns mean.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace mws {

struct WantedColumn {
    std::string name;
    /// The keys of its titles, the best first, and of the unit that may follow one.
    std::vector<std::string> titles;
    std::vector<std::string> units;
    /// What messages about a row call it.
    std::string noun;
};

struct ColumnRequest {
    /// In the order of a table that has no titles.
    std::vector<WantedColumn> wanted;
    /// The keys of titles that must not be taken for a wanted one.
    std::vector<std::string> others;
    /// How the titles of values begin that the reader has no place for.
    std::string surplus;
    /// The user's choice, if any: titles, numbers from 1, and ranges such as 2-9.
    std::vector<std::string> given;
    /// What messages call that choice.
    std::string option;
    /// Flags may follow a row's values, and the last value's letter has other meanings.
    bool catalogue = false;
    /// If set, gives the request to use once the table's titles are known.
    std::function<ColumnRequest(const std::vector<std::string>& titles)> narrowed;
};

/// How well a title names a wanted value, the best first. `other` is known, but names none.
enum class Match { word, letter_and_unit, letter, capital, other_unit, other, unknown };

struct Meaning {
    Match match = Match::unknown;
    /// The title's place among those of its quantity, and the quantity's among the wanted.
    std::size_t place = 0;
    std::size_t value = std::string::npos;
};

Meaning meaning_of(std::string_view title, const ColumnRequest& request);
std::size_t count_known(const std::vector<std::string>& titles, const ColumnRequest& request);

/// What is compared of a title, so that "Dist (kpc)" is "dist_kpc".
std::string title_key(std::string_view title);
/// The key of what stands before a unit or a remark: "dist" for "Dist (pc)".
std::string stem_key(std::string_view title);

}  // namespace mws
