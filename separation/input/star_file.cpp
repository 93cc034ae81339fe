#include "separation/input/star_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "separation/input/table_columns.hpp"
#include "separation/model/coordinates.hpp"

namespace mws {
namespace {

ColumnRequest star_request(const std::vector<std::string>& columns) {
    const std::vector<std::string> degrees{"deg", "degree", "degrees", "\xC2\xB0"};
    return {.wanted = {{"l", {"glon", "_glon", "gal_l", "l", "longitude", "lon"}, degrees},
                       {"b", {"glat", "_glat", "gal_b", "b", "latitude", "lat"}, degrees},
                       {"r", {"distance", "dist", "d_helio", "d_sun", "r", "d"}, {"kpc"}}},
            .others = {{"ra", {"ra", "raj2000", "ra_icrs"}, degrees},
                       {"dec", {"dec", "dej2000", "de_icrs"}, degrees}},
            .given = columns,
            .option = "--columns"};
}

/// In a table of photometry, r is no distance.
void warn_if_r_is_a_band(const TableReader& table, std::size_t column, const Warn& warn) {
    const Titles& titles = table.titles();
    const auto is_band = [](const std::string& title) {
        const std::string key = title_key(title);
        return key == "u" || key == "g" || key == "i";
    };
    if (column < titles.cells.size() && title_key(titles.cells[column]) == "r" &&
        std::ranges::any_of(titles.cells, is_band)) {
        warn(
            fmt::format("{}:{}: among the titles {}, r may be a band's magnitude; took it as the "
                        "distance in kpc. Settle it with --columns",
                        table.name(), titles.line, listed(titles)));
    }
}

std::vector<Star> read_star_rows(TableReader& table, const ColumnRequest& request, const Warn& warn,
                                 const Pulse& pulse) {
    const ChosenColumns chosen = choose_columns(table, request, warn);
    const std::vector<std::size_t>& columns = chosen.columns;
    if (request.given.empty()) {
        warn_if_r_is_a_band(table, columns[2], warn);
    }
    const std::optional<double> count = table.heading().count;
    const auto most = count ? static_cast<std::size_t>(*count) : limits::stars;
    std::vector<Star> stars;
    stars.reserve(count ? most : 0);
    const bool titled = chosen.by_title || (chosen.by_default && table.titles().certain);
    bool ragged = false;
    while (table.next_row()) {
        if (pulse && stars.size() % 4096 == 0) {
            pulse();
        }
        if (stars.size() == most) {
            if (!count) {
                table.refuse(fmt::format("there are more stars than the limit of {}", most));
            }
            warn(fmt::format("{}:{}: the count is {}, so this row and those after it are left out",
                             table.name(), table.line(), most));
            break;
        }
        if (!table.row_fits() && titled) {
            table.refuse(table.misfit());
        }
        const Star star{table.number(columns[0], "the longitude l"),
                        table.number(columns[1], "the latitude b"),
                        table.number(columns[2], "the distance r")};
        if (const Fault fault = star_fault(star)) {
            table.refuse(*fault);
        }
        // Without titles, a flag or a remark may follow some of the stars.
        if (!table.row_fits() && !std::exchange(ragged, true)) {
            warn(fmt::format("{}:{}: {}; took l, b and r from columns {}, {} and {} of every row",
                             table.name(), table.line(), table.misfit(), columns[0] + 1,
                             columns[1] + 1, columns[2] + 1));
        }
        stars.push_back(star);
    }
    return stars;
}

/// Checks a leading comment such as "#97939" or "# 16119 stars".
void warn_of_stale_count(const std::string& name, const TableHeading& heading, std::size_t stars,
                         const Warn& warn) {
    for (const HeadingLine& line : heading.lines) {
        double count = 0;
        Fields words;
        split_fields(line.text, words);
        if (!words.empty() && parse_number(words[0], count) &&
            (words.size() == 1 || title_key(words[1]).starts_with("star")) &&
            count != static_cast<double>(stars)) {
            warn(fmt::format("{}:{}: this line says {} stars, but there are {}", name, line.line,
                             count, stars));
        }
    }
}

}  // namespace

std::vector<Star> read_star_file(const std::filesystem::path& path, const Warn& warn,
                                 const std::vector<std::string>& columns, const Pulse& pulse) {
    const ColumnRequest request = star_request(columns);
    TableReader table(path, known_titles(request));
    const TableHeading& heading = table.heading();
    if (heading.count > static_cast<double>(limits::stars)) {
        refuse_input(table.name(), heading.count_line,
                     fmt::format("the count is {:.0f}; the limit is {} stars", *heading.count,
                                 limits::stars));
    }
    std::vector<Star> stars;
    if (heading.has_rows) {
        stars = read_star_rows(table, request, warn, pulse);
    }
    if (heading.count > static_cast<double>(stars.size())) {
        table.refuse(fmt::format("the file ends after {} stars, but the count on line {} is {:.0f}",
                                 stars.size(), heading.count_line, *heading.count));
    }
    if (stars.empty()) {
        refuse_input(table.name(), 0, "there are no stars; expected rows of l, b and r");
    }
    warn_of_stale_count(table.name(), heading, stars.size(), warn);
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
