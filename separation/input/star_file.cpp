#include "separation/input/star_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <iterator>

#include "separation/input/table_heading.hpp"
#include "separation/model/coordinates.hpp"

namespace mws {
namespace {

struct StarColumns {
    std::size_t l = 0;
    std::size_t b = 1;
    std::size_t r = 2;
};

/// The column with the earliest of `names`. A unit may follow, as in "l (deg)" or "r_kpc".
std::optional<std::size_t> titled_column(const HeadingLine& titles,
                                         std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names) {
        for (std::size_t column = 0; column < titles.words.size(); ++column) {
            std::string_view word = titles.words[column];
            word = word.substr(0, word.find_first_of(" ([/"));
            if (word.ends_with("_deg") || word.ends_with("_kpc")) {
                word.remove_suffix(4);
            }
            if (word == name) {
                return column;
            }
        }
    }
    return {};
}

/// Drops what is no column's title: a lead-in such as "columns:", and units that stand alone.
HeadingLine column_titles(HeadingLine line) {
    auto& words = line.words;
    if (!words.empty() && words.front().ends_with(':')) {
        words.erase(words.begin());
    }
    std::erase_if(words, [](auto& word) { return word.starts_with('(') || word.starts_with('['); });
    return line;
}

StarColumns star_columns(const TableHeading& heading, const RowReader& first_row) {
    StarColumns columns;
    for (const HeadingLine& line : heading.lines) {
        const HeadingLine titles = column_titles(line);
        const bool fits = titles.words.size() == first_row.fields().size();
        if (std::any_of(titles.words.begin(), titles.words.end(), is_number) ||
            (titles.comment && !fits)) {
            continue;
        }
        const auto l = titled_column(titles, {"l", "glon", "gal_l", "longitude"});
        const auto b = titled_column(titles, {"b", "glat", "gal_b", "latitude"});
        const auto r = titled_column(titles, {"distance", "dist", "r", "d"});
        if (l && b && r) {
            columns = {*l, *b, *r};
        } else if (fits && (titled_column(titles, {"ra", "dec"}) || (l && b && *l + *b != 1) ||
                            (l && b && *l > *b))) {
            refuse_input(first_row.name(), titles.line,
                         "the titles must name the columns l, b (degrees) and r (kpc)");
        }
    }
    return columns;
}

/// Tabs also serve as padding, so only a short row shows that two of them hold an empty cell.
bool has_empty_tab_cell(const RowReader& row, std::size_t usual_size) {
    return row.fields().size() < usual_size &&
           (row.text().starts_with('\t') || row.text().find("\t\t") != std::string_view::npos);
}

std::vector<Star> read_star_rows(RowReader& rows, const TableHeading& heading, const Warn& warn) {
    const StarColumns columns = star_columns(heading, rows);
    const std::size_t usual_size = rows.fields().size();
    const auto most = heading.count ? static_cast<std::size_t>(*heading.count) : limits::stars;
    std::vector<Star> stars;
    stars.reserve(heading.count ? most : 0);
    do {
        if (stars.size() == most) {
            if (!heading.count) {
                rows.refuse(fmt::format("there are more stars than the limit of {}", most));
            }
            warn(fmt::format("{}:{}: the count is {}, so this row and those after it are left out",
                             rows.name(), rows.line(), most));
            break;
        }
        if (has_empty_tab_cell(rows, usual_size)) {
            rows.refuse("a cell is empty");
        }
        const Star star{rows.number(columns.l, "the longitude l"),
                        rows.number(columns.b, "the latitude b"),
                        rows.number(columns.r, "the distance r")};
        if (const Fault fault = star_fault(star)) {
            rows.refuse(*fault);
        }
        stars.push_back(star);
    } while (rows.next_row());
    return stars;
}

/// Checks a leading comment such as "#97939" or "# 16119 stars".
void warn_of_stale_count(const std::string& name, const TableHeading& heading, std::size_t stars,
                         const Warn& warn) {
    for (const HeadingLine& line : heading.lines) {
        double count = 0;
        const auto& words = line.words;
        if (!words.empty() && parse_number(words[0], count) &&
            (words.size() == 1 || words[1].starts_with("star")) &&
            count != static_cast<double>(stars)) {
            warn(fmt::format("{}:{}: this line says {} stars, but there are {}", name, line.line,
                             count, stars));
        }
    }
}

}  // namespace

std::vector<Star> read_star_file(const std::filesystem::path& path, const Warn& warn) {
    RowReader rows(path);
    const TableHeading heading = read_table_heading(rows);
    if (heading.count > static_cast<double>(limits::stars)) {
        refuse_input(rows.name(), heading.count_line,
                     fmt::format("the count is {:.0f}; the limit is {} stars", *heading.count,
                                 limits::stars));
    }
    std::vector<Star> stars;
    if (heading.has_rows) {
        stars = read_star_rows(rows, heading, warn);
    }
    if (heading.count > static_cast<double>(stars.size())) {
        rows.refuse(fmt::format("the file ends after {} stars, but the count on line {} is {:.0f}",
                                stars.size(), heading.count_line, *heading.count));
    }
    if (stars.empty()) {
        refuse_input(rows.name(), 0, "there are no stars; expected rows of l, b and r");
    }
    warn_of_stale_count(rows.name(), heading, stars.size(), warn);
    return stars;
}

std::string format_star_file(std::span<const Star> stars) {
    std::string text = fmt::format("{}\n", stars.size());
    for (const Star& star : stars) {
        fmt::format_to(std::back_inserter(text), "{} {} {}\n", star.l, star.b, star.r);
    }
    return text;
}

void warn_if_outside_area(const std::string& name, std::span<const Star> stars, const Model& model,
                          const Warn& warn) {
    const Area& area = model.areas.front();
    const auto frame = stripe_frame(model.wedge);
    const auto within = [](double value, const Range& range) {
        return value >= range.min && value <= range.max;
    };
    // An even sample says as much as every star would, at no cost to a short run.
    constexpr std::size_t sample = 256;
    std::size_t seen = 0;
    std::size_t off_sky = 0;
    std::size_t off_range = 0;
    std::size_t like_magnitudes = 0;
    for (std::size_t index = 0; index < stars.size(); index += 1 + stars.size() / sample) {
        const Star& star = stars[index];
        const auto [mu, nu] = stripe_angles(frame, galactic_direction(star.l, star.b),
                                            (area.mu.min + area.mu.max) / 2);
        ++seen;
        off_sky += within(mu, area.mu) && within(nu, area.nu) ? 0 : 1;
        off_range += within(magnitude_at(star.r), area.magnitude) ? 0 : 1;
        like_magnitudes += within(star.r, area.magnitude) ? 1 : 0;
    }
    if (2 * off_sky > seen) {
        warn(
            fmt::format("{}: about {}% of the stars lie outside the area on the sky; is this the "
                        "catalogue of stripe {}?",
                        name, 100 * off_sky / seen, model.wedge));
    }
    if (2 * off_range > seen) {
        warn(
            fmt::format("{}: about {}% of the stars lie outside the area's distances, {:.3g} to "
                        "{:.3g} kpc",
                        name, 100 * off_range / seen, distance_at(area.magnitude.min),
                        distance_at(area.magnitude.max)));
    } else if (seen >= 20 && 10 * like_magnitudes >= 9 * seen) {
        // Magnitudes of 16 to 22.5, read as kpc, fall inside the area.
        warn(
            fmt::format("{}: nearly every r is from {} to {}, as magnitudes would be; r must be "
                        "a distance in kpc",
                        name, area.magnitude.min, area.magnitude.max));
    }
}

}  // namespace mws
