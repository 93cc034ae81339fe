// How the survey sees a density: turnoff stars spread in brightness, and faint ones are missed.
#pragma once

#include <span>
#include <vector>

#include "separation/model/model.hpp"

namespace mws {

/// In kpc. Beyond it, --modfit's efficiency is negative.
inline constexpr double modfit_reach = 86.43;

/// The share of stars that SDSS detects falls to half at that magnitude, with that steepness.
inline constexpr double sdss_faint_limit = 23.5877;
inline constexpr double sdss_faint_steepness = 1.6171;

/// seen(u, d) is the sum over nodes of weight(node, at(d)) * density(sun + node.ratio * d * u).
class TurnoffSelection {
public:
    /// One point of the convolution: a star that appears `t` magnitudes fainter than it should.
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

    /// By ascending ratio.
    [[nodiscard]] std::span<const Node> nodes() const { return nodes_; }
    [[nodiscard]] AtDistance at(double distance) const;
    [[nodiscard]] static double weight(const Node& node, const AtDistance& at);

    /// In magnitudes, of the narrower side of the spread.
    [[nodiscard]] double least_width() const;

    /// What the coefficients a, b and c add to the background's `seen`, before the factor h.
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
