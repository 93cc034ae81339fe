// Which columns of a table hold the stars' places, and in which units. Nothing is guessed.
#pragma once

#include <array>
#include <map>

#include "separation/input/tables/table.hpp"

namespace mws {

struct StarRequest {
    /// A workunit has distances. A survey may have magnitudes, which for turnoff stars are in g.
    /// Mere places, such as a polygon's corners, have no depth.
    enum class Model { workunit, turnoff_survey, survey, places };
    Model model = Model::workunit;
    /// The user's choice, as a Field's. It may leave the angles or the depth to the titles.
    std::map<std::string, std::string> columns;
    /// The choice is the survey's for its own table, and this table may be laid out otherwise.
    bool inherited = false;
    /// Messages name that choice so, and show its form.
    std::string option = "--columns";
    std::string example = "l=1,b=2,distance=3 or ra=RA,dec=DE,magnitude=V";
    /// What the third column of a table without titles is, if not a distance.
    bool untitled_magnitudes = false;
    /// A row that lacks a value is refused, not left out.
    bool whole_rows = false;
};

/// A column that gives one of a star's three values.
struct StarColumn {
    std::size_t column = 0;
    /// To degrees, kpc or magnitudes, if the table or the user states the unit.
    std::optional<double> factor;
    /// Where an angle takes several columns: those of the sign, if any, and then of each part.
    std::vector<std::size_t> parts;
    /// Astropy may mark the masked rows in a column of their own.
    std::optional<std::size_t> mask;
};

struct StarColumns {
    enum class Depth { distance, modulus, magnitude };

    /// The longitude, the latitude and the depth.
    std::array<StarColumn, 3> values;
    bool equatorial = false;
    Depth depth = Depth::distance;
    /// Only custom says what the depth is: its column has no title, or a bare letter.
    bool depth_assumed = false;

    /// The titles name no frame, as "lon" does not.
    bool frame_assumed = false;
    // A star's own, if the user names them. The first is in magnitudes, or else in kpc.
    std::optional<StarColumn> error;
    bool error_in_distance = false;
    std::optional<StarColumn> weight;

    [[nodiscard]] bool use(std::size_t column) const;
};

/// Whether the table begins as a mock or the output of `members` does.
bool is_written_here(const Table& table);

TableRequest table_request(const StarRequest& request);

/// Without inherited columns that are not meant for this table.
StarRequest request_for(const Table& table, StarRequest request);

/// Throws InputError, with the cause and the mend, where the titles leave a doubt.
StarColumns choose_star_columns(const Table& table, const StarRequest& request);

}  // namespace mws
