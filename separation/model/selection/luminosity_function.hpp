// How a tracer's stars spread in brightness, and how many of them a field detects.
#pragma once

#include <optional>
#include <vector>

#include "common/gauss_rule.hpp"
#include "separation/model/selection/turnoff.hpp"
#include "separation/model/survey/survey.hpp"

namespace mws::survey {

/// rate = calibration × completeness × efficiency × the mean over the spread of (density r^3).
class LuminosityFunction {
public:
    /// Its weight is times exp(-falloff(magnitude) t_squared), and over the sum of all such.
    struct Node {
        /// True distance over apparent distance.
        double ratio;
        double weight;
        double t_squared;
    };

    explicit LuminosityFunction(const Tracer& tracer);

    /// By ascending ratio.
    [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }
    [[nodiscard]] double falloff(double magnitude) const;
    [[nodiscard]] double efficiency(double magnitude) const;
    /// That times the node's share of the spread. It costs far less than the sum over the nodes.
    [[nodiscard]] double efficiency(const Node& node, double magnitude) const;
    /// In magnitudes, of a Gaussian that is as smooth.
    [[nodiscard]] double width() const;

    [[nodiscard]] double distance_at(double magnitude) const;
    /// The distances and the weights of a density in that mean.
    [[nodiscard]] std::vector<WeightedPoint> points(double magnitude) const;

private:
    [[nodiscard]] double total_weight(double magnitude) const;

    Tracer tracer_;
    std::optional<TurnoffSelection> turnoff_;
    std::vector<Node> nodes_;
    /// The sum of a Gaussian spread's weights.
    double gaussian_weight_ = 0;
};

/// Of a star at that apparent distance.
double apparent_magnitude(const Tracer& tracer, double distance);

/// A field's table of completeness, at that magnitude.
double listed_completeness(const Field& field, double magnitude);

/// The fall at a field's faint limit.
struct Fading {
    double share = 1;
    /// Of its logarithm by the limit.
    double slope = 0;
};
Fading fading_at(const Field& field, double magnitude);

}  // namespace mws::survey
