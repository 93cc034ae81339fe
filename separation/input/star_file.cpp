#include "separation/input/star_file.hpp"

#include <fmt/format.h>

#include <iterator>

#include "separation/input/star_rows.hpp"
#include "separation/model/coordinates.hpp"

namespace mws {
namespace {

/// Checks a leading comment such as "#97939" or "# 16119 stars".
void warn_of_stale_count(const std::string& name, const TableHeading& heading, std::size_t stars,
                         const Warn& warn) {
    for (const Line& line : heading.lines) {
        double count = 0;
        Fields words;
        split_fields(line.text, words);
        if (!words.empty() && parse_number(words[0], count) &&
            (words.size() == 1 || title_key(words[1]).starts_with("star")) &&
            count != static_cast<double>(stars)) {
            warn(fmt::format("{}:{}: this line says {} stars, but there are {}", name, line.number,
                             count, stars));
        }
    }
}

}  // namespace

ColumnRequest star_request(const std::vector<std::string>& columns) {
    const std::vector<std::string> degrees{"deg", "degree", "degrees", "\xC2\xB0"};
    return {
        .wanted =
            {{"l", {"glon", "_glon", "gall", "longitude", "lon", "l"}, degrees, "the longitude l"},
             {"b", {"glat", "_glat", "galb", "latitude", "lat", "b"}, degrees, "the latitude b"},
             {"r",
              {"distance", "dist", "dhelio", "rhelio", "dsun", "r", "d"},
              {"kpc"},
              "the distance r"}},
        .others = {"ra", "raj2000", "raicrs", "dec", "dej2000", "deicrs"},
        .given = columns,
        .option = "--columns",
        .catalogue = true};
}

void for_each_star_row(TableReader& table, const Warn& warn, const Pulse& pulse,
                       const std::function<void(const std::vector<double>& values)>& take) {
    const TableHeading& heading = table.heading();
    if (heading.count > static_cast<double>(limits::stars)) {
        refuse_input(table.name(), heading.count_line,
                     fmt::format("the count is {:.0f}; the limit is {} stars", *heading.count,
                                 limits::stars));
    }
    const auto most = heading.count ? static_cast<std::size_t>(*heading.count) : limits::stars;
    std::size_t count = 0;
    for (; table.next_row(); ++count) {
        if (pulse && count % 4096 == 0) {
            pulse();
        }
        if (count == most) {
            if (!heading.count) {
                table.refuse(fmt::format("there are more stars than the limit of {}", most));
            }
            warn(fmt::format("{}:{}: the count is {}, so this row and those after it are left out",
                             table.name(), table.line(), most));
            break;
        }
        take(table.values());
    }
    if (heading.count > static_cast<double>(count)) {
        table.refuse(fmt::format("the file ends after {} stars, but the count on line {} is {:.0f}",
                                 count, heading.count_line, *heading.count));
    }
    if (count == 0) {
        refuse_input(table.name(), 0, "there are no stars; expected rows of l, b and r");
    }
    warn_of_stale_count(table.name(), heading, count, warn);
}

std::vector<Star> read_star_table(const std::filesystem::path& path, const Warn& warn,
                                  const std::vector<std::string>& columns, const Pulse& pulse,
                                  OtherColumns* others) {
    TableReader table(path, star_request(columns), warn);
    std::vector<Star> stars;
    stars.reserve(static_cast<std::size_t>(
        std::min<double>(table.heading().count.value_or(0), limits::stars)));
    for_each_star_row(table, warn, pulse, [&](const std::vector<double>& values) {
        stars.push_back({values[0], values[1], values[2]});
        if (const Fault fault = star_fault(stars.back())) {
            table.refuse(*fault);
        }
        if (others != nullptr) {
            table.keep_other_cells(*others);
        }
    });
    return stars;
}

std::vector<Star> read_star_file(const std::filesystem::path& path, const Warn& warn,
                                 const std::vector<std::string>& columns, const Pulse& pulse) {
    return read_star_table(path, warn, columns, pulse, nullptr);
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
