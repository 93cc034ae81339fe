// How finely a component varies in one part of the sky. The lattice chooses its resolution by that.
#pragma once

#include <optional>

#include "kernels/density.hpp"
#include "separation/model/coordinates.hpp"
#include "separation/model/parameter_table.hpp"

namespace mws {

/// A component in a cone, taken for a Gaussian.
struct Feature {
    /// Its sigma on the sky in radians, and along a line of sight in magnitudes.
    double angle = 0;
    double depth = 0;
    /// Roughly the most that it adds to the stars that are seen, as a share of them.
    double contrast = 1;
    /// The same for errors in distance, which spill from its peak onto the background beside it.
    double glare = 1;
    /// The logarithm of a strong one turns at its edges, which are narrower by this factor.
    double sharpness = 1;
    /// Beyond these it is negligible.
    Interval distances;
    /// Those of its core.
    Interval core;
};

struct FeatureQuery {
    Cone cone;
    /// The true distances that the survey reaches, and the farthest that it sees well.
    Interval reach;
    double far = 0;
    /// A density d at distance r, were it deep, would have the contrast exp(log_gain) d r^3.
    double log_gain = 0;
    /// The logarithm of a contrast that can be left out.
    double log_negligible = 0;
};

// Nothing, if the component is negligible there.
std::optional<Feature> feature_of(const kernels::Background& background, const FeatureQuery& query);
std::optional<Feature> feature_of(const kernels::Stream& stream, const FeatureQuery& query);

}  // namespace mws
