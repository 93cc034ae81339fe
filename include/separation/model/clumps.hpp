// A real halo's lumps, as a random field. docs/clumps.md has the model.
#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <string>

namespace mws {

/// A tracer's rate is multiplied by exp(δ - amplitude² / 2), where δ is Gaussian with the
/// covariance amplitude² × exp(-chord / angle) × correlation(Δm).
struct Clumps {
    double amplitude = 0;
    /// In degrees.
    double angle = 10;
    /// In magnitudes.
    double depth = 1;
    /// The share of the variance that has only `fine_depth` times that depth.
    double fine = 0;
    /// A fit leaves the four as they are.
    bool fixed = false;

    static constexpr double fine_depth = 0.25;

    /// Of δ in one direction, between magnitudes that are so far apart.
    [[nodiscard]] double correlation(double magnitudes) const {
        const double exponent = -std::pow(magnitudes / depth, 2) / 2;
        return std::lerp(std::exp(exponent), std::exp(exponent / (fine_depth * fine_depth)), fine);
    }
    bool operator==(const Clumps&) const = default;
};

/// By a tracer's name. One that is missing has no clumps until a fit finds some.
using TracerClumps = std::map<std::string, Clumps>;

/// Whether some tracer has an amplitude.
inline bool has_clumps(const TracerClumps& all) {
    return std::ranges::any_of(all, [](const auto& one) { return one.second.amplitude > 0; });
}

}  // namespace mws
