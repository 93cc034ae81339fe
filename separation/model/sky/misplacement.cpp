#include "separation/model/sky/misplacement.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <unordered_set>

namespace mws::survey {
namespace {

/// Fewer stars than this fill any footprint.
constexpr std::size_t telling_stars = 30;
constexpr double stars_in_a_cell = 12;
/// More stars than this tell no more.
constexpr std::size_t ample_stars = 4000;
/// A footprint with less than this share of empty sky is read as it was meant.
constexpr double usual_emptiness = 0.1;

struct Filling {
    std::size_t stars = 0;
    /// The share of the area that lies in cells without a star.
    double empty = 1;
};

Filling filling_of(const Region& region, std::vector<Vec3> stars) {
    std::erase_if(stars, [&](Vec3 star) { return !region.offset(star); });
    if (stars.size() < telling_stars) {
        return {stars.size()};
    }
    const double cells = std::min(1000.0, static_cast<double>(stars.size()) / stars_in_a_cell);
    const double size = degrees(std::sqrt(region.rough_area() / cells));
    std::unordered_set<std::uint64_t> filled;
    for (const Vec3 star : stars) {
        filled.insert(region.cell_of(star, size));
    }
    double area = 0;
    double empty = 0;
    for (const Piece& piece : region.pieces(size, size)) {
        const double own = piece.area * region.share(region.direction_in(piece, 0.5, 0.5));
        area += own;
        empty += filled.contains(piece.cell) ? 0 : own;
    }
    return {stars.size(), area > 0 ? empty / area : 1};
}

struct OtherReading {
    Footprint footprint;
    /// The keys that differ from the given ones.
    std::vector<std::string> keys;
};

/// The given reading is the first.
std::vector<OtherReading> readings_of(const Footprint& given) {
    std::vector<OtherReading> readings{{given}};
    const auto add = [&](std::size_t from, std::string key) -> Footprint& {
        readings.push_back(OtherReading(readings[from]));
        readings.back().keys.push_back(std::move(key));
        return readings.back().footprint;
    };
    if (given.frame.type != Frame::Type::galactic) {
        add(0, "the frame \"galactic\"").frame = {Frame::Type::galactic};
    }
    if (given.frame.type != Frame::Type::equatorial) {
        add(0, "the frame \"equatorial\"").frame = {Frame::Type::equatorial};
    }
    add(0, "the ecliptic frame { pole = { 96.384, 29.811 }, origin = { 96.337, -60.189 } }")
        .frame = {Frame::Type::great_circle, 0, {96.384, 29.811}, {96.337, -60.189}};
    if (given.nside == 0) {
        return readings;
    }
    for (std::size_t at = 0, frames = readings.size(); at < frames; ++at) {
        add(at, fmt::format("the pixel order nested = {}", !given.nested)).nested = !given.nested;
    }
    const std::uint32_t last = std::ranges::max(*given.pixels);
    for (const int nside : {given.nside / 4, given.nside / 2, given.nside * 2, given.nside * 4}) {
        if (nside <= limits::nside && last < 12U * nside * nside) {
            add(0, fmt::format("nside = {}", nside)).nside = nside;
        }
    }
    return readings;
}

}  // namespace

Fault misplacement(const Survey& survey, std::size_t field, const Region& region,
                   std::span<const ObservedStar> stars) {
    const auto is_own = [&](const ObservedStar& star) {
        return star.field == field || star.field == ObservedStar::any_field;
    };
    const std::size_t stride = std::ranges::count_if(stars, is_own) / ample_stars + 1;
    std::vector<Vec3> own;
    for (std::size_t seen = 0; const ObservedStar& star : stars) {
        if (is_own(star) && seen++ % stride == 0) {
            own.push_back(galactic_direction(star.l, star.b));
        }
    }
    const Filling given = filling_of(region, own);
    if (given.empty < usual_emptiness) {
        return {};
    }
    const std::vector<OtherReading> readings = readings_of(survey.fields[field].footprint);
    // Any small footprint is filled by a table of the whole sky, so it must hold many of the stars.
    std::size_t most = std::max(given.stars, own.size() / (4 * survey.fields.size()));
    Fault found;
    for (const auto& [footprint, keys] : std::span(readings).subspan(1)) {
        if (const Filling other = filling_of(Region(footprint), own);
            other.stars > most && other.empty < given.empty / 4) {
            most = other.stars;
            found = fmt::format("The stars would fill the footprint of {} if it had {}.",
                                survey.fields[field].name, fmt::join(keys, " and "));
        }
    }
    return found;
}

}  // namespace mws::survey
