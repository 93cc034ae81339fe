// The stars of any table, in degrees and in kpc or magnitudes.
#pragma once

#include <filesystem>
#include <memory>

#include "common/error.hpp"
#include "common/pulse.hpp"
#include "separation/input/other_columns.hpp"
#include "separation/input/star_columns.hpp"
#include "separation/model/survey/survey.hpp"

namespace mws {

/// Those who hear of a table while it is read. Each may be empty.
struct StarListeners {
    Warn warn;
    /// Hears once how many rows were left out, and why. Without it, `warn` does.
    Warn note;
    Pulse pulse;
    OtherColumns* others = nullptr;
    /// Gets the place, from 0, of each row that was left out.
    std::vector<std::size_t>* left_out = nullptr;
};

/// Throws InputError, with the file, the line and the cause.
class StarRows {
public:
    /// All three must outlive it.
    StarRows(Table& table, const StarRequest& request, const StarListeners& listeners);

    /// Moves to the next row that has all its values. After the last it judges the whole table, and
    /// returns false.
    bool next();

    [[nodiscard]] bool has_magnitudes() const {
        return columns_.depth == StarColumns::Depth::magnitude;
    }
    [[nodiscard]] const StarColumns& columns() const { return columns_; }
    /// A magnitude is taken for a turnoff star's.
    [[nodiscard]] Star star() const {
        return {star_.l, star_.b, has_magnitudes() ? distance_at(star_.r) : star_.r};
    }
    [[nodiscard]] survey::ObservedStar observed(const survey::Tracer& tracer,
                                                std::uint32_t field) const;

private:
    [[nodiscard]] double value(std::size_t index);
    [[nodiscard]] double value_in_text(std::size_t index);
    [[nodiscard]] double own_value(const StarColumn& source, const char* noun, double unstated);
    bool read_row();
    void keep_other_cells();
    void check_angles() const;
    void check_depths() const;
    void finish() const;

    Table& table_;
    const StarRequest& request_;
    const StarListeners& listeners_;
    StarColumns columns_;
    /// The original's own format, in which every row must be a star.
    bool original_ = false;
    std::size_t most_rows_ = limits::stars;
    /// Its r may be a magnitude.
    Star star_{};
    /// The star's own. The first is negative if it has none.
    double error_ = -1;
    double weight_ = 1;
    std::size_t rows_ = 0;
    std::size_t without_own_ = 0;
    /// The rows that lack the depth, and those that lack an angle.
    std::size_t without_depth_ = 0;
    std::size_t without_angle_ = 0;
    std::size_t like_magnitudes_ = 0;
    std::size_t like_parsecs_ = 0;
    /// These span the table's own two angles.
    std::array<Interval, 2> angles_{{{360, -360}, {90, -90}}};
    bool sexagesimal_ = false;
};

std::unique_ptr<Table> open_star_table(const std::filesystem::path& path,
                                       const StarRequest& request);

/// For a workunit.
std::vector<Star> stars_in(Table& table, const StarRequest& request,
                           const StarListeners& listeners);

namespace survey {

/// What the third column of a mock or of `members` holds: a distance if no tracer has magnitudes.
bool lists_distances(std::span<const Field> fields);
double listed_depth(std::span<const Field> fields, const ObservedStar& star);

/// Whether several fields all name the same table, which is then read once, as that of -s is.
bool share_one_table(std::span<const Field> fields);

/// For a table that serves those fields. Without `columns` it inherits theirs, if they agree.
StarRequest star_request(std::span<const Field> fields,
                         const std::map<std::string, std::string>& columns);
/// For a field's own table.
StarRequest star_request(const Field& field);

/// Of one table for all those fields. With several tracers, its column `field` names each star's.
std::vector<ObservedStar> stars_in(Table& table, std::span<const Field> fields,
                                   const StarRequest& request, const StarListeners& listeners);

}  // namespace survey
}  // namespace mws
