// The sky and the magnitudes that a catalogue covers, judged from its stars alone.
#pragma once

#include <cstddef>
#include <span>

#include "common/pulse.hpp"
#include "separation/model/survey/survey.hpp"

namespace mws::survey {

/// Fewer stars do not show their edges.
inline constexpr std::size_t fewest_covering_stars = 300;

/// Round ends of the values, without those that lie far from all others.
Interval tidy_range(Vector values);

bool lie_in_a_stripe(std::span<const ObservedStar> stars);

/// One SDSS stripe with its holes; or else a box in equatorial or Galactic angles; or else a
/// circle; or else the HEALPix pixels that lie wholly among the stars. Throws InputError if there
/// are none.
Footprint footprint_of(std::span<const ObservedStar> stars, const Pulse& pulse);

}  // namespace mws::survey
