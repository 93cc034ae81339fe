// Places without stars, found by comparing the stars with points that are drawn from a reference.
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "separation/likelihood/catalogue.hpp"

namespace mws::survey {

/// One field's stars, and the points of its reference.
struct StarsAndReference {
    std::vector<CountedStar> stars;
    std::vector<CountedStar> points;
    /// The stars that one point stands for.
    double weight = 0;
    /// A reference that knows nothing of the Galaxy shows only voids at whose edge the stars stop
    /// abruptly. Where they thin out, a model may well describe it.
    bool needs_sharp_edge = false;
    /// `stars` has one in so many of the catalogue's, and all counts are of those.
    double thinning = 1;
};

/// A range of one coordinate.
struct EmptyRange {
    Interval range;
    /// Whether no more stars lie below it, or above it.
    bool at_bottom;
    bool at_top;
    /// By the reference, lowered to match the stars beside the range.
    double expected;
    /// A few strays do not fill a void.
    double stars;
};

/// The least that counts as a void.
struct VoidLimits {
    double width;
    /// These are expected stars, in a range at an end and in one between stars.
    double at_end;
    double inside;
};

/// The one that should hold most stars. `coordinate` lies within `whole` for every star and point.
std::optional<EmptyRange> empty_range(const StarsAndReference& field,
                                      const std::function<double(const CountedStar&)>& coordinate,
                                      Interval whole, const VoidLimits& least);

struct EmptyPatches {
    /// Of the largest patch.
    Vec3 middle;
    double expected = 0;
    /// Each patch lies within one of these.
    std::vector<Cone> cones;
};

/// All the patches that should each hold 0.5% of the stars, and at least 12.
EmptyPatches empty_patches(StarsAndReference field);

}  // namespace mws::survey
