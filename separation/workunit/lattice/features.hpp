// How finely a component varies in one part of the sky. The lattice chooses its resolution by that.
#pragma once

#include <optional>

#include "kernels/density.hpp"
#include "separation/model/coordinates.hpp"
#include "separation/model/parameter_table.hpp"

namespace mws {

/// A component within a cone, approximated by a Gaussian.
struct Feature {
    /// Its sigma on the sky in radians, and along a line of sight in magnitudes.
    double angle = 0;
    double depth = 0;
    /// Roughly the largest fraction of the observed density that it contributes.
    double contrast = 1;
    /// The contrast for errors in distance, which spill from its peak onto the background nearby.
    double glare = 1;
    /// ln(background + a strong component) has edges that are narrower than it by this factor.
    double sharpness = 1;
    /// It is negligible outside these distances, in kpc.
    Interval distances;
    /// The distances at which it is within one sigma of its closest approach.
    Interval core;
};

struct FeatureQuery {
    Cone cone;
    /// The true distances that the survey reaches, and the farthest that it sees well.
    Interval reach;
    double far = 0;
    /// A deep feature of density d at the distance r has the contrast exp(log_gain) d r^3.
    double log_gain = 0;
    /// The logarithm of a contrast that can be left out.
    double log_negligible = 0;
};

// These return nothing if the component is negligible in the cone.
std::optional<Feature> feature_of(const kernels::Background& background, const FeatureQuery& query);
std::optional<Feature> feature_of(const kernels::Stream& stream, const FeatureQuery& query);

}  // namespace mws
