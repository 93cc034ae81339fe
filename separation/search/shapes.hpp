// The components that a search adds, from the places that they should pass through.
#pragma once

#include <vector>

#include "separation/search/residual_map.hpp"

namespace mws::survey {

/// A place along a stream, with the stream's sigma on the sky in degrees.
struct Waypoint {
    Vec3 direction;
    double distance;
    double width;
    double ln_density = 0;
};

/// What a stream of any kind comes to.
struct Course {
    std::vector<Waypoint> waypoints;
    /// Its sigma in ln r.
    double depth;

    [[nodiscard]] const Waypoint& middle() const { return waypoints[waypoints.size() / 2]; }
    /// In degrees, from the first waypoint to the last.
    [[nodiscard]] double length() const;
    /// The least angle between waypoints of the two that lie at about one distance, less their
    /// widths, in degrees. It is 180 if there are none.
    [[nodiscard]] double gap_to(const Course& other) const;
};

Course course_of(const Component& stream);
Course course_of(const Peak& peak);
/// One track's worth of waypoints from both.
Course joined(const Course& one, const Course& other);
/// An even course whose stars have the mean and the variance of both. `share` is that of the
/// greater.
Course blended(const Course& greater, const Course& lesser, double share);
bool may_join(const Course& one, const Course& other);
/// It goes on past its first or its last waypoint, as far as the maps have stars for it.
Course extended(Course course, bool at_start, const std::deque<ResidualMap>& maps);

/// The least width in degrees, and the least depth. What is finer would close on single stars, or
/// make every later evaluation dear.
struct Fineness {
    double width = 0;
    double depth = 0;
};
Fineness fineness_of(const FineGrid& grid);

// These have no name or ratios yet.
Component track_along(const Course& course, Fineness finest);
Component cloud_along(const Course& course, Fineness finest);
Component satellite_on(const Course& course, Fineness finest);

}  // namespace mws::survey
