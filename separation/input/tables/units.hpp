// The units in which catalogues give angles, distances and magnitudes.
#pragma once

#include <optional>
#include <string_view>

namespace mws {

struct Unit {
    enum class Dimension { angle, length, magnitude };
    Dimension dimension = Dimension::angle;
    /// To degrees, kpc or magnitudes.
    double factor = 1;

    bool operator==(const Unit&) const = default;
};

/// In any case, with or without brackets.
std::optional<Unit> unit_named(std::string_view name);

struct Sexagesimal {
    /// In the unit of its first part.
    double value = 0;
    /// The degrees in that unit, if a letter or a sign names it.
    std::optional<double> factor;
};

/// Reads 22:35:15.6, -01 20 20.4, 22h35m15.6s, -1d20m and -1°20'20.4".
std::optional<Sexagesimal> sexagesimal_in(std::string_view text);

}  // namespace mws
