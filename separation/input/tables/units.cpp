#include "separation/input/tables/units.hpp"

#include <algorithm>
#include <cmath>

#include "separation/input/tables/fields.hpp"
#include "separation/input/tables/table.hpp"
#include "separation/model/coordinates.hpp"

namespace mws {

std::optional<Unit> unit_named(std::string_view name) {
    using enum Unit::Dimension;
    constexpr double kpc_in_metres = 3.0856775814913673e19;
    constexpr double light_year = 9.4607304725808e15 / kpc_in_metres;
    // Each key stands between two blanks.
    constexpr std::pair<std::string_view, Unit> units[] = {
        {" deg degree degrees \xC2\xB0 dms d:m:s dd:mm:ss ", {angle, 1}},
        {" rad radian radians ", {angle, degrees(1)}},
        {" h hr hrs hour hours hourangle hms h:m:s hh:mm:ss ", {angle, 15}},
        {" arcmin ", {angle, 1 / 60.0}},
        {" arcsec ", {angle, 1 / 3.6e3}},
        {" mas ", {angle, 1 / 3.6e6}},
        {" kpc kiloparsec kiloparsecs ", {length, 1}},
        {" pc parsec parsecs ", {length, 1e-3}},
        {" mpc ", {length, 1e3}},
        {" ly lyr ", {length, light_year}},
        {" au ", {length, 1.495978707e11 / kpc_in_metres}},
        {" km ", {length, 1e3 / kpc_in_metres}},
        {" mag mags magnitude magnitudes magab abmag ", {magnitude, 1}}};
    const std::string key = ' ' + title_key(unquoted(name)) + ' ';
    for (const auto& [keys, unit] : units) {
        if (keys.find(key) != std::string_view::npos) {
            return unit;
        }
    }
    return {};
}

std::optional<Sexagesimal> sexagesimal_in(std::string_view text) {
    constexpr std::string_view digits = "0123456789.,";
    // With the bytes of the signs for degrees, minutes and seconds in UTF-8.
    constexpr std::string_view marks = " :hdms'\"\xC2\xB0\xE2\x80\xB2\xB3";
    text = trimmed(text);
    const double sign = text.starts_with('-') ? -1 : 1;
    text = trimmed(text.substr(text.find_first_of("+-") == 0 ? 1 : 0));
    Sexagesimal angle;
    int parts = 0;
    for (double part = 0; !text.empty(); ++parts) {
        const bool after_fraction = part != std::floor(part);
        const std::string_view number = text.substr(0, text.find_first_not_of(digits));
        if (parts == 3 || after_fraction || !parse_number(number, part) ||
            (parts > 0 && part > 60)) {
            return {};
        }
        angle.value += sign * part / std::pow(60, parts);
        text = trimmed(text.substr(number.size()));
        if (parts == 0 && text.find_first_of("hd\xC2") == 0) {
            angle.factor = text.starts_with('h') ? 15 : 1;
        }
        text.remove_prefix(std::min(text.find_first_not_of(marks), text.size()));
    }
    return parts > 1 || angle.factor ? std::optional(angle) : std::nullopt;
}

}  // namespace mws
