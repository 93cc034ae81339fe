// A tracer's luminosity function, and the fraction of its stars that a field detects.
#pragma once

#include <cmath>
#include <optional>
#include <vector>

#include "common/gauss_rule.hpp"
#include "separation/model/selection/turnoff.hpp"
#include "separation/model/survey/survey.hpp"

namespace mws::survey {

/// rate = calibration × completeness × efficiency × seen, where the convolved density `seen` is the
/// mean of density r^3 over the luminosity function.
class LuminosityFunction {
public:
    /// A node's share of that mean is weight × exp(-falloff(magnitude) t_squared), normalised to 1.
    struct Node {
        /// True distance over apparent distance.
        double ratio;
        double weight;
        double t_squared;
        /// ln(ratio).
        double offset = std::log(ratio);
    };

    explicit LuminosityFunction(const Tracer& tracer);

    /// The nodes, in ascending order of ratio.
    [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }
    [[nodiscard]] double falloff(double magnitude) const;
    [[nodiscard]] double efficiency(double magnitude) const;
    /// That times the node's share of the spread. It costs far less than the sum over the nodes.
    [[nodiscard]] double efficiency(const Node& node, double magnitude) const;
    /// The sigma, in magnitudes, of a Gaussian that is as smooth.
    [[nodiscard]] double width() const;

    [[nodiscard]] double distance_at(double magnitude) const;
    [[nodiscard]] double ln_distance_at(double magnitude) const;
    /// Places in ln r and their shares, such that seen = Σ share × density r^3.
    [[nodiscard]] std::vector<WeightedPoint> points(double magnitude) const;

    /// The same function without nodes. A star lies an offset in ln r from its apparent distance
    /// with a probability in proportion to exp(-falloff offset^2), up to `reach` on each side.
    struct Shape {
        double near_falloff;
        double far_falloff;
        double reach;

        [[nodiscard]] double at(double offset) const;
        [[nodiscard]] double integral() const;
    };
    /// Not for a Gaussian without a spread.
    [[nodiscard]] Shape shape(double distance) const;
    /// In ln r.
    [[nodiscard]] double reach() const;
    /// The sigma in ln r, if the function is one whole Gaussian.
    [[nodiscard]] std::optional<double> gaussian_sigma() const;

private:
    [[nodiscard]] double total_weight(double magnitude) const;

    Tracer tracer_;
    std::optional<TurnoffSelection> turnoff_;
    std::vector<Node> nodes_;
    /// The sum of a Gaussian spread's weights.
    double gaussian_weight_ = 0;
};

/// The magnitude of a star of the tracer's mean luminosity, at that distance in kpc.
double apparent_magnitude(const Tracer& tracer, double distance);

/// Interpolates the field's table of completeness at that magnitude.
double listed_completeness(const Field& field, double magnitude);

/// The fall of completeness at a field's faint limit: share = 1 / (1 + exp((m - limit) / width)).
struct Fading {
    double share = 1;
    /// d ln share / d limit.
    double slope = 0;
};
Fading fading_at(const Field& field, double magnitude);

}  // namespace mws::survey
