#include "separation/input/star_file.hpp"

#include <fmt/format.h>

#include <iterator>

#include "separation/input/star_rows.hpp"
#include "separation/input/survey/survey_file.hpp"
#include "separation/model/coordinates.hpp"

namespace mws {

std::vector<Star> stars_in(Table& table, const StarRequest& request,
                           const StarListeners& listeners) {
    StarRows rows(table, request, listeners);
    std::vector<Star> stars;
    stars.reserve(static_cast<std::size_t>(table.heading().count.value_or(RowCount{}).rows));
    while (rows.next()) {
        stars.push_back(rows.star());
    }
    return stars;
}

std::vector<Star> read_star_table(const std::filesystem::path& path, const Warn& warn,
                                  const std::vector<std::string>& columns, const Pulse& pulse,
                                  OtherColumns* others, const Warn& note) {
    const StarRequest request{.columns = survey::keyed_columns(columns)};
    return stars_in(*open_star_table(path, request), request, {warn, note, pulse, others});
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
