// What the halos share: a profile in the ellipsoidal radius s.
#pragma once

#include "separation/model/densities/formula.hpp"

namespace mws::survey {

struct RadialProfile {
    /// Its logarithm, from ln s.
    std::function<Symbol(Symbol ln_s)> log;
    /// The sigma in ln s of a Gaussian that is as sharp.
    Symbol width = 1;
    // As in a HaloShape.
    std::optional<Symbol> inner_slope;
    std::optional<Symbol> outer_slope;
    std::optional<Symbol> break_radius;
};

/// From the values of the profile's own quantities.
using ProfileOf = RadialProfile (*)(std::span<const Symbol> values);

/// Its values are ln_density, the profile's, q, p and turn, and then those of its options that are
/// given. A `round` one holds p and turn by default.
Kind halo_kind(std::string name, std::vector<Quantity> profile, ProfileOf profile_of,
               const Kind::Sizes& given, bool round = false);

}  // namespace mws::survey
