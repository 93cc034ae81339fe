// A track to start from, out of a table of places along a stream, as galstreams has them.
#pragma once

#include "separation/input/named_files.hpp"

namespace mws::survey {

struct TrackStart {
    StreamFrame stream_frame;
    /// By the name of a spline, its value at each knot.
    std::map<std::string, Vector> splines;
};

/// From the component's `along`. Its own pole, origin and knots count, if it has them.
TrackStart track_along(const NamedValue& component, const NamedFiles& files);

}  // namespace mws::survey
