#include "separation/input/star_rows.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <limits>

#include "separation/input/tables/formats.hpp"
#include "separation/input/tables/row_reader.hpp"
#include "separation/input/tables/units.hpp"
#include "separation/model/selection/luminosity_function.hpp"

namespace mws {
namespace {

constexpr double no_value = std::numeric_limits<double>::quiet_NaN();

/// A catalogue's magnitudes lie here. A halo's distances in kpc spread further.
constexpr Interval usual_magnitudes{8, 26};
/// Few stars of the Galaxy lie beyond so many kpc, and few of its halo within so many parsecs.
constexpr double farthest_usual_distance = 300;
/// Fewer stars do not show what their values are.
constexpr std::size_t fewest_telling_stars = 20;

/// Catalogues write -9999, 99.99 or the like for a value that they lack.
bool is_placeholder(double value, std::size_t index, StarColumns::Depth depth, double factor) {
    const bool nines = value == 999 || value == 999.9 || value == 999.99 || value == 9999 ||
                       value == 9999.99 || value == 99999;
    if (index < 2) {
        return nines || value <= -999;
    }
    return depth == StarColumns::Depth::distance
               ? value <= 0 || std::isinf(value) || (nines && factor >= 1)
               : std::abs(value) >= 90;
}

const char* noun_of(const StarColumns& columns, std::size_t index) {
    constexpr const char* angles[] = {"the longitude l", "the latitude b", "the right ascension",
                                      "the declination"};
    constexpr const char* depths[] = {"the distance r", "the distance modulus", "the magnitude"};
    return index < 2 ? angles[index + (columns.equatorial ? 2 : 0)]
                     : depths[static_cast<int>(columns.depth)];
}

}  // namespace

StarRows::StarRows(Table& table, const StarRequest& request, const StarListeners& listeners)
    : table_(table), request_(request), listeners_(listeners) {
    const TableHeading& heading = table.heading();
    if (heading.count && heading.count->rows > static_cast<double>(limits::stars)) {
        refuse_input(table.name(), heading.count->line,
                     fmt::format("the count is {:.0f}; the limit is {} stars", heading.count->rows,
                                 limits::stars));
    }
    most_rows_ = heading.count ? static_cast<std::size_t>(heading.count->rows) : most_rows_;
    original_ = !heading.titled && request.columns.empty() &&
                request.model != StarRequest::Model::places &&
                (heading.count || request.model == StarRequest::Model::workunit);
    // A table without rows has no columns to choose among.
    if (!heading.columns.empty()) {
        columns_ = choose_star_columns(table, request);
    }
}

double StarRows::value_in_text(std::size_t index) {
    const StarColumn& source = columns_.values[index];
    std::string text = source.parts.empty() ? table_.text(source.column) : "";
    bool gap = source.parts.empty() && is_gap(text);
    for (std::size_t at = 0; at < source.parts.size(); ++at) {
        const std::string part = table_.text(source.parts[at]);
        const bool is_sign = at + 3 < source.parts.size();
        gap |= !is_sign && is_gap(part);
        text += part + ' ';
    }
    if (gap && !original_) {
        return no_value;
    }
    const std::optional<Sexagesimal> angle = sexagesimal_in(text);
    if (index == 2 || !angle) {
        table_.refuse(no_number_in(text, source.column, noun_of(columns_, index)));
    }
    // A right ascension in sixtieths is in hours, unless it says otherwise.
    const double factor =
        angle->factor.value_or(source.factor.value_or(index == 0 && columns_.equatorial ? 15 : 1));
    if (factor == 15 && std::abs(angle->value) > 24) {
        table_.refuse(
            fmt::format("{} is {}, which is past 24 hours; if it is in degrees, put "
                        "[deg] after its title",
                        noun_of(columns_, index), excerpt(text)));
    }
    sexagesimal_ = true;
    return factor * angle->value;
}

double StarRows::value(std::size_t index) {
    const StarColumn& source = columns_.values[index];
    if (source.mask && table_.text(*source.mask).find_first_of("Tt1") == 0) {
        return no_value;
    }
    const auto number = source.parts.empty() ? table_.number(source.column) : std::nullopt;
    if (!number) {
        return value_in_text(index);
    }
    const double factor = source.factor.value_or(1);
    return is_placeholder(*number, index, columns_.depth, factor) ? no_value : factor * *number;
}

/// `unstated` is the factor of a column without a unit.
double StarRows::own_value(const StarColumn& source, const char* noun, double unstated) {
    const std::optional<double> number = table_.number(source.column);
    if (!number && !is_gap(table_.text(source.column))) {
        table_.refuse(no_number_in(table_.text(source.column), source.column, noun));
    }
    if (!number || *number <= -90 || std::isinf(*number)) {
        return no_value;
    }
    if (*number < 0) {
        table_.refuse(fmt::format("{} is {}; it must not be negative", noun, *number));
    }
    return *number * source.factor.value_or(unstated);
}

bool StarRows::read_row() {
    if (original_) {
        // Reading these files is a good part of a short run.
        const auto plain = [&](std::size_t index) {
            const auto number = table_.number(index);
            return number ? *number : value_in_text(index);
        };
        star_ = {plain(0), plain(1), plain(2)};
    } else {
        star_ = {value(0), value(1), request_.model == StarRequest::Model::places ? 1 : value(2)};
        if (const bool lacks_angle = std::isnan(star_.l) || std::isnan(star_.b);
            lacks_angle || std::isnan(star_.r)) {
            if (request_.whole_rows) {
                table_.refuse(lacks_angle ? "it has no position" : "it has no distance");
            }
            ++(lacks_angle ? without_angle_ : without_depth_);
            return false;
        }
        // A distance's error has the distance's unit, unless it states one.
        const bool like_depth =
            columns_.error_in_distance && columns_.depth == StarColumns::Depth::distance;
        error_ = columns_.error ? own_value(*columns_.error, "the error",
                                            like_depth ? columns_.values[2].factor.value_or(1) : 1)
                                : -1;
        weight_ = columns_.weight ? own_value(*columns_.weight, "the weight", 1) : 1;
        if (std::isnan(error_) || std::isnan(weight_)) {
            ++without_own_;
            return false;
        }
    }
    angles_ = {{{std::min(angles_[0].min, star_.l), std::max(angles_[0].max, star_.l)},
                {std::min(angles_[1].min, star_.b), std::max(angles_[1].max, star_.b)}}};
    like_magnitudes_ += usual_magnitudes.holds(star_.r) ? 1 : 0;
    like_parsecs_ += star_.r > farthest_usual_distance ? 1 : 0;
    if (columns_.depth == StarColumns::Depth::modulus) {
        star_.r = std::pow(10, star_.r / 5 - 2);
    }
    if (columns_.equatorial && !(std::abs(star_.b) <= 90)) {
        table_.refuse(fmt::format("the declination is {}; it must be from -90 to 90", star_.b));
    }
    if (const Fault fault = star_fault({star_.l, star_.b, has_magnitudes() ? 1 : star_.r})) {
        table_.refuse(*fault);
    }
    if (columns_.equatorial) {
        const auto [l, b] = galactic_angles(equatorial_direction(star_.l, star_.b));
        star_ = {l, b, star_.r};
    }
    return true;
}

void StarRows::keep_other_cells() {
    const std::vector<TableColumn>& columns = table_.heading().columns;
    for (std::size_t column = 0; column < columns.size(); ++column) {
        if (columns_.use(column)) {
            continue;
        }
        if (const std::string cell = table_.text(column); !columns[column].title.empty()) {
            listeners_.others->add(columns[column].title, cell);
        } else if (!cell.empty()) {
            listeners_.others->add(fmt::format("column{}", column + 1), cell);
        }
    }
    listeners_.others->end_row();
}

bool StarRows::next() {
    while (table_.next_row()) {
        if (rows_ % 4096 == 0 && listeners_.pulse) {
            listeners_.pulse();
        }
        if (rows_ == most_rows_) {
            if (!table_.heading().count) {
                table_.refuse(fmt::format("there are more stars than the limit of {}", most_rows_));
            }
            if (listeners_.warn) {
                listeners_.warn(fmt::format(
                    "{}:{}: the count is {}, so this row and those after it are left out",
                    table_.name(), table_.place(), most_rows_));
            }
            break;
        }
        ++rows_;
        if (read_row()) {
            if (listeners_.others != nullptr) {
                keep_other_cells();
            }
            return true;
        }
        if (listeners_.left_out != nullptr) {
            listeners_.left_out->push_back(rows_ - 1);
        }
    }
    finish();
    return false;
}

void StarRows::check_angles() const {
    const auto& [longitudes, latitudes] = angles_;
    // A table of one place shows nothing.
    if (columns_.values[0].factor || sexagesimal_ || longitudes.width() == 0) {
        return;
    }
    const bool like_radians = !columns_.values[1].factor && longitudes.min > -3.15 &&
                              longitudes.max < 6.29 && latitudes.min > -1.58 &&
                              latitudes.max < 1.58;
    // Hours that are read as degrees squeeze a field into a tall strip beside RA = 0.
    const bool like_hours = columns_.equatorial && longitudes.min >= 0 && longitudes.max <= 24 &&
                            latitudes.width() > 2 * longitudes.width();
    if (like_radians || like_hours) {
        table_.refuse_heading(fmt::format(
            "{0} goes only from {1:.3g} to {2:.3g}, as {3} would; state the angles' units in their "
            "titles, or give them to {4}, as in \"{5} [{6}]\" or \"{5} [deg]\"",
            noun_of(columns_, 0), longitudes.min, longitudes.max,
            like_radians ? "radians" : "hours", request_.option, columns_.values[0].column + 1,
            like_radians ? "rad" : "h"));
    }
}

void StarRows::check_depths() const {
    const std::size_t stars = rows_ - without_depth_ - without_angle_ - without_own_;
    const StarColumn& source = columns_.values[2];
    const std::size_t number = source.column + 1;
    if (columns_.depth == StarColumns::Depth::distance && !source.factor &&
        2 * like_parsecs_ > stars) {
        table_.refuse_heading(fmt::format(
            "most distances are over {0}, as parsecs would be; state their unit in the title, as "
            "in dist_pc, or give the distance to {1} as \"{2} [pc]\" or \"{2} [kpc]\"",
            farthest_usual_distance, request_.option, number));
    }
    if (columns_.depth_assumed && (20 * like_magnitudes_ >= 19 * stars) != has_magnitudes()) {
        table_.refuse_heading(fmt::format(
            "no title says what column {} holds, and its values look like {}; title it `magnitude` "
            "or `distance`, or give it to {} as one of them",
            number, has_magnitudes() ? "distances, not magnitudes" : "magnitudes, not kpc",
            request_.option));
    }
}

void StarRows::finish() const {
    const TableHeading& heading = table_.heading();
    if (heading.count && rows_ < most_rows_) {
        table_.refuse(fmt::format("the file ends after {} stars, but the count on line {} is {}",
                                  rows_, heading.count->line, most_rows_));
    }
    if (rows_ == 0) {
        refuse_input(table_.name(), 0, "there are no stars: the table has no row of numbers");
    }
    std::vector<std::string> causes;
    if (without_angle_ > 0) {
        causes.push_back(fmt::format("{} without a position", without_angle_));
    }
    if (without_depth_ > 0) {
        causes.push_back(fmt::format("{} without a {}", without_depth_,
                                     has_magnitudes() ? "magnitude" : "distance"));
    }
    if (without_own_ > 0) {
        causes.push_back(fmt::format("{} without an error or a weight", without_own_));
    }
    const std::size_t left_out = without_angle_ + without_depth_ + without_own_;
    const std::string account = fmt::format("{}: left out {} of {} rows: {}", table_.name(),
                                            left_out, rows_, fmt::join(causes, ", and "));
    if (left_out == rows_) {
        throw InputError(account);
    }
    // The original takes any values, and warn_if_outside_area speaks of them.
    if (rows_ - left_out >= fewest_telling_stars &&
        !(original_ && request_.model == StarRequest::Model::workunit)) {
        check_angles();
        check_depths();
    }
    if (const Warn& note = listeners_.note ? listeners_.note : listeners_.warn;
        note && left_out > 0) {
        note(account);
    }
    if (const auto& count = heading.remarked_count;
        count && count->rows != static_cast<double>(rows_) && listeners_.warn) {
        listeners_.warn(fmt::format("{}:{}: this line says {} stars, but there are {}",
                                    table_.name(), count->line, count->rows, rows_));
    }
}

survey::ObservedStar StarRows::observed(const survey::Tracer& tracer, std::uint32_t field) const {
    if (tracer.distances_only && has_magnitudes() && !is_written_here(table_)) {
        table_.refuse_heading(
            "the table has magnitudes, so its tracer needs an absolute_magnitude; or give "
            "distances");
    }
    const double magnitude = has_magnitudes() ? star_.r : apparent_magnitude(tracer, star_.r);
    const double spread = columns_.error_in_distance ? magnitudes_per_e_fold * error_ /
                                                           apparent_distance(tracer, magnitude)
                                                     : error_;
    if (spread > limits::own_spread || weight_ > limits::weight) {
        table_.refuse(fmt::format(
            "its error is {:.3g} magnitudes, and its weight {}; the limits are {} and {}",
            std::max(spread, 0.0), weight_, limits::own_spread, limits::weight));
    }
    return {star_.l,
            star_.b,
            magnitude,
            field,
            static_cast<float>(spread),
            static_cast<float>(weight_)};
}

std::unique_ptr<Table> open_star_table(const std::filesystem::path& path,
                                       const StarRequest& request) {
    return open_table(path, table_request(request));
}

}  // namespace mws
