#include "separation/search/shapes.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "separation/model/sky/cone.hpp"

namespace mws::survey {
namespace {

/// A filter matches a Gaussian best if it is so many of its sigmas across.
constexpr double sigmas_in_a_filter = 2.8;
/// In ln r, beside their depths. Streams that are further apart do not meet.
constexpr double same_distance = 0.15;
/// A track's knots are so many of its widths apart, within that range of degrees.
constexpr double widths_between_knots = 12;
constexpr Interval knot_spacings{8, 20};
/// Two streams may be one if they are within so many degrees, their widths within that factor, and
/// they stray from one great circle by no more than that share of their length.
constexpr double widest_gap = 12;
constexpr double widths_of_one_stream = 3;
constexpr double greatest_bow = 0.08;
/// A cloud's greatest sigma, over its distance. What is longer must be a track.
constexpr double largest_cloud = 0.3;

double degrees_between(Vec3 one, Vec3 other) {
    return degrees(std::atan2(length(cross(one, other)), dot(one, other)));
}

double mean_width(const Course& course) {
    double sum = 0;
    for (const Waypoint& waypoint : course.waypoints) {
        sum += std::log(waypoint.width);
    }
    return std::exp(sum / static_cast<double>(course.waypoints.size()));
}

double knot_spacing(const Course& course) {
    return std::clamp(widths_between_knots * mean_width(course), knot_spacings.min,
                      knot_spacings.max);
}

/// The great circle that is nearest to the waypoints, with their middle at the longitude 0.
kernels::StripeFrame frame_of(const std::vector<Waypoint>& waypoints) {
    std::array<Vec3, 3> moments{};
    Vec3 mean;
    for (const Waypoint& waypoint : waypoints) {
        const Vec3 u = waypoint.direction;
        moments = {moments[0] + u.x * u, moments[1] + u.y * u, moments[2] + u.z * u};
        mean = mean + u;
    }
    const Vec3 pole = weakest_axis(moments);
    const bool forward = dot(cross(waypoints[0].direction, waypoints[1].direction), pole) >= 0;
    return frame_about(forward ? pole : -1 * pole, mean);
}

/// `share` may lie outside 0 to 1.
Waypoint between(const Waypoint& one, const Waypoint& other, double share) {
    const auto frame =
        frame_about(normalised(cross(one.direction, other.direction)), one.direction);
    return {stripe_direction(frame, share * degrees_between(one.direction, other.direction), 0),
            one.distance * std::pow(other.distance / one.distance, share),
            one.width * std::pow(other.width / one.width, share),
            std::lerp(one.ln_density, other.ln_density, share)};
}

Value at_least(double value, double least, double most) {
    return {std::clamp(value, 1.2 * least, most / 1.2), least, most};
}

/// Its ln_density, l, b and distance.
Component centred(std::string_view kind, const Waypoint& middle) {
    const auto [l, b] = galactic_angles(middle.direction);
    return {"",
            kind_named(kind),
            {},
            {{middle.ln_density}, {l}, {std::clamp(b, -89.0, 89.0)}, {middle.distance}}};
}

/// The brightest waypoint, or the middle one of equals.
const Waypoint& heart_of(const Course& course) {
    const Waypoint& middle = course.middle();
    const Waypoint& brightest =
        *std::ranges::max_element(course.waypoints, {}, &Waypoint::ln_density);
    return brightest.ln_density > middle.ln_density + 1 ? brightest : middle;
}

/// The places of the waypoints of a Gaussian. Both are in degrees.
Vector marks_for(double sigma) {
    const double half = std::min(1.7 * sigma, 45.0);
    return half > knot_spacings.max ? Vector{-half, -half / 2, 0, half / 2, half}
                                    : Vector{-half, 0, half};
}

/// It follows the cloud's image on the sky, since its longest axis may be the line of sight.
Course course_of_cloud(const Vector& values) {
    enum Row : std::uint8_t {
        ln_density,
        l,
        b,
        distance,
        sigma1,
        sigma2,
        sigma3,
        theta,
        phi,
        roll
    };
    const auto square_axis = [&](double angle) {
        return std::cos(radians(angle)) * galactic_direction(values[phi], -values[theta]) +
               std::sin(radians(angle)) * galactic_direction(values[phi] + 90, 0);
    };
    const std::array axes{values[sigma1] * galactic_direction(values[phi], 90 - values[theta]),
                          values[sigma2] * square_axis(values[roll]),
                          values[sigma3] * square_axis(values[roll] + 90)};
    // It is in units of the distance.
    const auto covariance = [&](Vec3 one, Vec3 other) {
        double sum = 0;
        for (const Vec3 axis : axes) {
            sum += dot(axis, one) * dot(axis, other);
        }
        return sum / (values[distance] * values[distance]);
    };
    const Vec3 sight = galactic_direction(values[l], values[b]);
    const Vec3 east = galactic_direction(values[l] + 90, 0);
    const Vec3 north = cross(sight, east);
    const double turn =
        std::atan2(2 * covariance(east, north), covariance(east, east) - covariance(north, north)) /
        2;
    const Vec3 along = std::cos(turn) * east + std::sin(turn) * north;
    const Vec3 across = cross(sight, along);
    const double variance = covariance(along, along);
    const double slope = covariance(along, sight) / variance;
    Course course{{},
                  std::sqrt(std::max(0.0, covariance(sight, sight) - slope * slope * variance))};
    for (const double mark : marks_for(degrees(std::sqrt(variance)))) {
        const double angle = radians(mark);
        course.waypoints.push_back({std::cos(angle) * sight + std::sin(angle) * along,
                                    values[distance] * std::exp(slope * angle),
                                    degrees(std::sqrt(covariance(across, across))),
                                    values[ln_density] - angle * angle / variance / 2});
    }
    return course;
}

}  // namespace

double Course::length() const {
    double sum = 0;
    for (std::size_t at = 1; at < waypoints.size(); ++at) {
        sum += degrees_between(waypoints[at - 1].direction, waypoints[at].direction);
    }
    return sum;
}

double Course::gap_to(const Course& other) const {
    const auto closely = [](const std::vector<Waypoint>& own) {
        constexpr int steps = 4;
        std::vector<Waypoint> made{own.back()};
        for (std::size_t at = 1; at < own.size(); ++at) {
            for (int step = 0;
                 step < steps && degrees_between(own[at - 1].direction, own[at].direction) > 1e-3;
                 ++step) {
                made.push_back(between(own[at - 1], own[at], static_cast<double>(step) / steps));
            }
        }
        return made;
    };
    double gap = 180;
    const std::vector<Waypoint> others = closely(other.waypoints);
    for (const Waypoint& one : closely(waypoints)) {
        for (const Waypoint& another : others) {
            if (std::abs(std::log(one.distance / another.distance)) <
                same_distance + depth + other.depth) {
                gap = std::min(gap, degrees_between(one.direction, another.direction) - one.width -
                                        another.width);
            }
        }
    }
    return gap;
}

Course course_of(const Component& stream) {
    const Vector values = values_of(stream);
    if (stream.kind->name == "cloud") {
        return course_of_cloud(values);
    }
    const Centreline line = stream.kind->centreline(values, stream.stream_frame);
    const bool is_track = stream.kind->has_splines();
    Course course{{}, values.back()};
    Vector marks = line.marks;
    if (!is_track) {
        const double sigma =
            line.span.max /
            std::sqrt(2 * std::log(line.at(0).stars / line.at(line.span.max).stars));
        marks = marks_for(sigma);
    }
    for (const double along : marks) {
        const auto [place, sigma, stars] = line.at(along);
        const double distance = length(place);
        course.waypoints.push_back({normalised(place), distance, degrees(sigma / distance),
                                    is_track ? values[course.waypoints.size()]
                                             : values[0] + std::log(stars / line.at(0).stars)});
    }
    course.depth = is_track ? course.depth : radians(course.middle().width);
    return course;
}

Course course_of(const Peak& peak) {
    const LuminosityFunction& spread = peak.grid->cells.population().luminosity_function;
    const double sigma = peak.magnitudes.width() / sigmas_in_a_filter;
    Course course{
        {},
        std::sqrt(std::max(sigma * sigma - spread.width() * spread.width(), sigma * sigma / 5)) /
            magnitudes_per_e_fold};
    for (const double side : {-0.5, 0.0, 0.5}) {
        course.waypoints.push_back(
            {stripe_direction(peak.frame, side * std::max(peak.length, peak.width), 0),
             spread.distance_at(peak.magnitudes.middle()), peak.width / sigmas_in_a_filter});
    }
    return course;
}

Course joined(const Course& one, const Course& other) {
    std::vector<Waypoint> all = one.waypoints;
    all.insert(all.end(), other.waypoints.begin(), other.waypoints.end());
    const kernels::StripeFrame frame = frame_of(all);
    const auto longitude = [&](const Waypoint& waypoint) {
        return stripe_angles(frame, waypoint.direction, 0).mu;
    };
    std::ranges::stable_sort(all, {}, longitude);
    Course course{{all.front()}, std::sqrt(one.depth * other.depth)};
    const double least =
        0.5 * std::min(knot_spacing(one), (longitude(all.back()) - longitude(all.front())) / 2);
    for (const Waypoint& waypoint : std::span(all).subspan(1)) {
        if (Waypoint& last = course.waypoints.back();
            longitude(waypoint) - longitude(last) >= least) {
            course.waypoints.push_back(waypoint);
        } else if (waypoint.ln_density > last.ln_density) {
            last = waypoint;
        }
    }
    return course;
}

Course blended(const Course& greater, const Course& lesser, double share) {
    std::vector<Waypoint> all = greater.waypoints;
    all.insert(all.end(), lesser.waypoints.begin(), lesser.waypoints.end());
    const kernels::StripeFrame frame = frame_of(all);
    const auto longitude = [&](const Waypoint& waypoint) {
        return stripe_angles(frame, waypoint.direction, 0).mu;
    };
    double mean = 0;
    double mean_square = 0;
    for (const auto& [course, weight] : {std::pair{&greater, share}, {&lesser, 1 - share}}) {
        const double first = longitude(course->waypoints.front());
        const double last = longitude(course->waypoints.back());
        mean += weight * (first + last) / 2;
        mean_square += weight * (first * first + first * last + last * last) / 3;
    }
    const double half = std::sqrt(3 * std::max(mean_square - mean * mean, 1e-3));
    const int steps = std::max(2, static_cast<int>(std::round(2 * half / knot_spacing(greater))));
    Course course{{}, greater.depth};
    for (int step = 0; step <= steps; ++step) {
        const double along = mean + half * (2.0 * step / steps - 1);
        Waypoint nearest = std::ranges::min(greater.waypoints, {}, [&](const Waypoint& own) {
            return std::abs(longitude(own) - along);
        });
        nearest.direction =
            stripe_direction(frame, along, stripe_angles(frame, nearest.direction, 0).nu);
        nearest.ln_density = heart_of(greater).ln_density;
        course.waypoints.push_back(nearest);
    }
    return course;
}

bool may_join(const Course& one, const Course& other) {
    const Course both = joined(one, other);
    if (one.gap_to(other) > widest_gap || both.waypoints.size() < 2 ||
        std::abs(std::log(mean_width(one) / mean_width(other))) > std::log(widths_of_one_stream)) {
        return false;
    }
    const kernels::StripeFrame frame = frame_of(both.waypoints);
    const auto follows = [&](const Waypoint& waypoint) {
        return std::abs(stripe_angles(frame, waypoint.direction, 0).nu) <
               2 * waypoint.width + greatest_bow * both.length();
    };
    return std::ranges::all_of(one.waypoints, follows) &&
           std::ranges::all_of(other.waypoints, follows);
}

Course extended(Course course, bool at_start, const std::deque<ResidualMap>& maps) {
    if (at_start) {
        std::ranges::reverse(course.waypoints);
    }
    const Waypoint last = course.waypoints.back();
    const Waypoint before = course.waypoints[course.waypoints.size() - 2];
    const double step = degrees_between(before.direction, last.direction);
    const auto onward = [&](double angle) {
        Waypoint made = between(before, last, 1 + angle / step);
        // A trend in distance goes on, but an end's width and density are too poorly known.
        constexpr double steepest = 0.02;
        return Waypoint{made.direction,
                        std::clamp(made.distance, last.distance * std::exp(-steepest * angle),
                                   last.distance * std::exp(steepest * angle)),
                        last.width, last.ln_density};
    };
    // Where clumps have taken up the stream, the maps do not show how far it goes.
    constexpr double clear_gain = 4;
    const double spacing = knot_spacing(course);
    std::pair reach{spacing, clear_gain};
    for (const ResidualMap& map : maps) {
        const LuminosityFunction& spread = map.grid().cells.population().luminosity_function;
        const double half = sigmas_in_a_filter / 2 *
                            std::hypot(spread.width(), magnitudes_per_e_fold * course.depth);
        const auto found = map.best_reach(
            frame_about(normalised(cross(before.direction, last.direction)), last.direction),
            sigmas_in_a_filter * last.width, 1.5 * spacing, [&](double angle) {
                const double middle = apparent_magnitude(map.grid().cells.population().sky.tracer(),
                                                         onward(angle).distance);
                return Interval{middle - half, middle + half};
            });
        reach = found.second > reach.second ? found : reach;
    }
    if (reach.first + step < spacing) {
        course.waypoints.pop_back();
    }
    course.waypoints.push_back(onward(reach.first));
    if (at_start) {
        std::ranges::reverse(course.waypoints);
    }
    return course;
}

Fineness fineness_of(const FineGrid& grid) {
    const double spread = grid.cells.population().luminosity_function.width();
    // A tracer with poor distances is a numerous one, whose stars must stay on the lattice.
    return {grid.cell_size * std::clamp(1.5 * spread, 0.1, 0.6),
            std::clamp(0.4 * spread / magnitudes_per_e_fold, 0.02, 0.1)};
}

Component track_along(const Course& course, Fineness finest) {
    const kernels::StripeFrame frame = frame_of(course.waypoints);
    const std::size_t knots = course.waypoints.size();
    Component track{"",
                    kind_named("track"),
                    {galactic_angles(frame.pole), galactic_angles(frame.mu_0)},
                    std::vector<Value>(4 * knots)};
    for (std::size_t knot = 0;
         const auto& [direction, distance, width, ln_density] : course.waypoints) {
        const auto [along, across] = stripe_angles(frame, direction, 0);
        track.stream_frame.knots.push_back(along);
        track.values[knot] = {ln_density};
        track.values[knots + knot] = {across};
        track.values[2 * knots + knot] = {distance};
        track.values[3 * knots + knot] = at_least(width, std::min(finest.width, 5.0), 15);
        ++knot;
    }
    track.values.push_back(at_least(course.depth, finest.depth, 0.6));
    return track;
}

Component cloud_along(const Course& course, Fineness finest) {
    const Waypoint& middle = heart_of(course);
    const auto sigma = [&](double share) {
        return at_least(share * middle.distance,
                        std::min(radians(finest.width), 0.1) * middle.distance,
                        largest_cloud * middle.distance);
    };
    const auto [phi, rise] = galactic_angles(middle.direction);
    // The first axis is the line of sight, and the second follows the course.
    const Vec3 along = course.waypoints.back().direction - course.waypoints.front().direction;
    const double roll = degrees(std::atan2(dot(along, galactic_direction(phi + 90, 0)),
                                           dot(along, galactic_direction(phi, rise - 90))));
    Component cloud = centred("cloud", middle);
    cloud.values.insert(cloud.values.end(),
                        {sigma(std::max(course.depth, finest.depth)),
                         sigma(radians(std::max(course.length() / 3, 1.2 * middle.width))),
                         sigma(radians(middle.width)),
                         {90 - rise},
                         {phi},
                         {roll}});
    return cloud;
}

Component satellite_on(const Course& course, Fineness finest) {
    const Waypoint& middle = heart_of(course);
    Component satellite = centred("satellite", middle);
    satellite.values.push_back(at_least(radians(1.3 * middle.width) * middle.distance,
                                        std::min(radians(finest.width), 0.1) * middle.distance,
                                        middle.distance / 3));
    return satellite;
}

}  // namespace mws::survey
