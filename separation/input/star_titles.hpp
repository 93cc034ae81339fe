// What the titles of a star table's columns mean. Files and Python's tables share this one list.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "separation/input/tables/units.hpp"

namespace mws {

enum class StarValue { l, b, ra, dec, distance, magnitude, modulus };

/// As a field's `columns` names each value. A modulus is a distance in magnitudes.
constexpr std::string_view key_of(StarValue value) {
    constexpr std::string_view keys[] = {"l",        "b",         "ra",      "dec",
                                         "distance", "magnitude", "distance"};
    return keys[static_cast<int>(value)];
}

struct TitleMeaning {
    StarValue value = StarValue::l;
    /// Its place among the value's titles, of which the first is best.
    std::size_t rank = 0;
    /// The title is one letter, and perhaps a unit.
    bool letter = false;
    /// What follows the name, such as "pc" in dist_pc or "B1950" in RA (B1950).
    std::string unit;
};

std::optional<TitleMeaning> meaning_of(std::string_view title);
/// Whether the title is that of some band's magnitude, such as i, Vmag or dered_u.
bool is_band(std::string_view title);

}  // namespace mws
