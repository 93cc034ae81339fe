// Which of a table's columns hold the quantities that a reader wants. None is guessed in silence.
#pragma once

#include <string>
#include <vector>

#include "common/error.hpp"
#include "separation/input/table_reader.hpp"

namespace mws {

struct Quantity {
    /// For messages.
    std::string name;
    /// The best first.
    std::vector<std::string> titles;
    /// The spellings of its unit, which may follow a title.
    std::vector<std::string> units;
};

struct ColumnRequest {
    /// In the order of a table that has no titles.
    std::vector<Quantity> wanted;
    /// Those that must not be taken for a wanted one.
    std::vector<Quantity> others;
    /// The user's choice, if any: titles, numbers from 1, and ranges such as 2-9.
    std::vector<std::string> given;
    /// What messages call that choice.
    std::string option;
};

struct ChosenColumns {
    /// From 0, for each wanted quantity.
    std::vector<std::size_t> columns;
    bool by_title = false;
    /// Neither the titles nor the user chose them.
    bool by_default = false;
};

KnownTitles known_titles(const ColumnRequest& request);

/// The user decides, or else the titles. Where they cannot, the columns are taken in order with a
/// warning, unless a title says otherwise: that is an InputError. `warn` may be empty.
ChosenColumns choose_columns(const TableReader& table, const ColumnRequest& request,
                             const Warn& warn);

}  // namespace mws
