// What the halos share: a profile in the ellipsoidal radius s.
#pragma once

#include "separation/model/densities/formula.hpp"

namespace mws::survey {

/// With x = ln s, the profile's logarithm is level + slope x + Σ height × B(sharpness (x -
/// middle)). B(z) is ln(1 + e^z), which turns from one slope to another, or else e^z.
struct RadialProfile {
    using Number = dual::Dual<1>;
    struct Bend {
        Number height;
        Number sharpness;
        Number middle;
    };

    Number level{};
    Number slope{};
    std::vector<Bend> bends;
    bool exponential = false;
    /// The sigma in x of a Gaussian that is as sharp.
    double width = 1;
};

/// From the values of the profile's own quantities.
using ProfileOf = RadialProfile (*)(std::span<const RadialProfile::Number> values);

/// Its values are ln_density, the profile's, q, p and turn, and then those of its options that are
/// given. A `round` one holds p and turn by default.
Kind halo_kind(std::string name, std::vector<Quantity> profile, ProfileOf profile_of,
               const Kind::Sizes& given, bool round = false);

}  // namespace mws::survey
