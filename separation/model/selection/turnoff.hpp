// The luminosity function of SDSS's turnoff stars, and their detection efficiency.
#pragma once

#include <span>
#include <vector>

#include "separation/model/model.hpp"

namespace mws {

/// Beyond this distance in kpc, --modfit's efficiency is negative.
inline constexpr double modfit_reach = 86.43;

/// The convolution reaches this many magnitudes to each side.
inline constexpr double spread_reach = 1.8;

/// SDSS's completeness falls as 1 / (1 + exp(steepness (g - limit))).
inline constexpr double sdss_faint_limit = 23.5877;
inline constexpr double sdss_faint_steepness = 1.6171;

/// The observed density in the direction u, at the apparent distance d, is the sum over the nodes
/// of weight(node, at(d)) * density(sun + node.ratio * d * u).
class TurnoffSelection {
public:
    /// One point of the convolution: a star that is `t` magnitudes fainter than the nominal one.
    struct Node {
        double t;
        /// True distance over apparent distance.
        double ratio;
        /// The part of the weight that is the same at every distance.
        double weight;
    };

    /// The rest of the weight, at one apparent distance: norm * exp(-falloff * t^2) where t > 0,
    /// and norm elsewhere.
    struct AtDistance {
        double norm;
        double falloff;
    };

    explicit TurnoffSelection(const Model& model);

    /// The nodes, in ascending order of ratio.
    [[nodiscard]] std::span<const Node> nodes() const { return nodes_; }
    [[nodiscard]] AtDistance at(double distance) const;
    /// AtDistance::falloff alone, and the same on the bright side.
    [[nodiscard]] double faint_falloff(double distance) const;
    [[nodiscard]] double bright_falloff() const;
    [[nodiscard]] static double weight(const Node& node, const AtDistance& at);

    /// The sigma, in magnitudes, of the luminosity function's narrower side.
    [[nodiscard]] double least_width() const;

    /// What a, b and c add to the background's observed density, before the factor h.
    [[nodiscard]] double quadratic_term(double distance) const;

    [[nodiscard]] static double ratio_at(double t);
    [[nodiscard]] static double t_at(double ratio);

private:
    bool modfit_;
    bool classic_;
    bool has_quadratic_term_;
    Background background_;
    std::vector<Node> nodes_;
};

}  // namespace mws
