#include "separation/input/track_table.hpp"

#include <algorithm>
#include <cmath>

#include "separation/input/footprint_reader.hpp"
#include "separation/input/star_rows.hpp"
#include "separation/model/sky/cone.hpp"

namespace mws::survey {
namespace {

/// In degrees.
constexpr double knot_spacing = 15;

Rows track_in(Table& table) {
    const StarRequest request{.option = "titles",
                              .example = "ra, dec and distance; or give the track a `distance`",
                              .whole_rows = true};
    Rows made{{"l", "b", "distance"}};
    for (const Star& star : stars_in(table, request, {})) {
        made.cells.insert(made.cells.end(), {star.l, star.b, star.r});
    }
    return made;
}

/// That of the plane which lies nearest to the places. They mostly run on in its longitude.
Vec3 pole_along(std::span<const Vec3> directions) {
    std::array<Vec3, 3> moments{};
    Vec3 sense;
    for (Vec3 before = directions[0]; const Vec3 u : directions) {
        moments = {moments[0] + u.x * u, moments[1] + u.y * u, moments[2] + u.z * u};
        sense = sense + cross(before, u);
        before = u;
    }
    const Vec3 pole = weakest_axis(moments);
    return dot(pole, sense) < 0 ? -1 * pole : pole;
}

struct TrackPlace {
    double along;
    double across;
    double distance;
};

/// Their longitudes ascend, from the widest gap or else about `middle`.
std::vector<TrackPlace> places_along(const kernels::StripeFrame& frame, const Rows& rows,
                                     std::span<const Vec3> directions,
                                     std::optional<double> middle) {
    std::vector<TrackPlace> places;
    for (const Vec3 direction : directions) {
        const auto [along, across] = stripe_angles(frame, direction, middle.value_or(0));
        places.push_back({along, across, rows[places.size()].back()});
    }
    std::ranges::sort(places, {}, &TrackPlace::along);
    std::size_t first = 0;
    double widest = places.front().along + 360 - places.back().along;
    for (std::size_t at = 1; !middle && at < places.size(); ++at) {
        if (const double gap = places[at].along - places[at - 1].along; gap > widest) {
            std::tie(widest, first) = std::pair{gap, at};
        }
    }
    std::ranges::for_each(std::span(places).first(first), [](auto& place) { place.along += 360; });
    std::ranges::sort(places, {}, &TrackPlace::along);
    return places;
}

double hundredths(double value) { return std::round(100 * value) / 100; }

}  // namespace

TrackStart track_along(const NamedValue& component, const NamedFiles& files) {
    const NamedValue given = component.at("along");
    const bool with_distances = !component.has("distance");
    const Shared<Rows> rows =
        with_distances
            ? files.rows(given,
                         {{"l", "b", "distance"}, limits::corners, table_request({}), track_in})
            : places_from(given, false, files);
    std::vector<Vec3> directions(rows->size());
    for (std::size_t at = 0; at < rows->size(); ++at) {
        directions[at] = galactic_direction((*rows)[at][0], (*rows)[at][1]);
    }
    given.check(directions.size() < 2 ? Fault("a track needs at least two places") : Fault());

    TrackStart start;
    auto& [pole, origin, knots, smoothness, spline_smoothness] = start.stream_frame;
    pole = component.has("pole") ? angles_from(component.at("pole"))
                                 : galactic_angles(pole_along(directions));
    const Vec3 axis = galactic_direction(pole.l, pole.b);
    origin = component.has("origin")
                 ? angles_from(component.at("origin"))
                 : galactic_angles(frame_about(axis, directions[directions.size() / 2]).mu_0);
    knots = knots_in(component);
    const std::vector<TrackPlace> places = places_along(
        frame_about(axis, galactic_direction(origin.l, origin.b)), *rows, directions,
        knots.empty() ? std::nullopt : std::optional((knots.front() + knots.back()) / 2));
    const Interval span{places.front().along, places.back().along};
    given.check(span.width() >= 0.5 ? Fault() : Fault("its places span under half a degree"));
    // galstreams gives 1 kpc to a stream whose distance is not known.
    if (with_distances &&
        std::ranges::all_of(places, [](auto& one) { return one.distance == 1; })) {
        given.check(
            "every distance in it is 1 kpc, which stands for none; give the track a `distance`");
    }
    if (const int steps = std::max(2, static_cast<int>(std::ceil(span.width() / knot_spacing)));
        knots.empty()) {
        for (int step = 0; step <= steps; ++step) {
            knots.push_back(hundredths(span.min + span.width() * step / steps));
        }
    }
    for (const double knot : knots) {
        const auto above = std::ranges::upper_bound(places.begin() + 1, places.end() - 1, knot, {},
                                                    &TrackPlace::along);
        const double share = std::clamp(
            (knot - above[-1].along) / (above->along - above[-1].along + 1e-12), 0.0, 1.0);
        start.splines["across"].push_back(std::lerp(above[-1].across, above->across, share));
        start.splines["distance"].push_back(std::lerp(above[-1].distance, above->distance, share));
    }
    return start;
}

}  // namespace mws::survey
