// A tracer's luminosity function.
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
    [[nodiscard]] double width() const { return width_; }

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
        /// Times the segments. It is 1 for a tabulated function.
        [[nodiscard]] double integral() const;
    };
    /// It multiplies the Shape, which is flat for a tabulated function.
    struct Segment {
        Interval offsets;
        double level = 1;
        double slope = 0;

        [[nodiscard]] double at(double offset) const { return level + slope * offset; }
    };
    /// The ranges over which the function is smooth, ascending. Unless it is tabulated, they are
    /// its two sides.
    [[nodiscard]] const std::vector<Segment>& segments() const { return segments_; }
    [[nodiscard]] bool is_tabulated() const { return !tracer_.luminosity_function.empty(); }
    /// Not for a Gaussian without a spread.
    [[nodiscard]] Shape shape(double distance) const;
    /// In ln r.
    [[nodiscard]] double reach() const { return reach_; }
    /// The sigma in ln r, if the function is one whole Gaussian.
    [[nodiscard]] std::optional<double> gaussian_sigma() const;
    /// The Gauss rule of a Gaussian or a tabulated function, in units of `rule_sigma`. The order is
    /// at most most_hermite_nodes.
    [[nodiscard]] std::span<const WeightedPoint> rule(std::size_t order) const;
    /// The sigma in ln r of a Gaussian whose rules are about as good. Turnoff stars have none.
    [[nodiscard]] std::optional<double> rule_sigma() const { return rule_sigma_; }
    /// The longest step in ln r between two nodes, where a thin component may hide.
    [[nodiscard]] double node_spacing() const { return node_spacing_; }

private:
    void add_gaussian_nodes();
    void add_tabulated_nodes();
    [[nodiscard]] double total_weight(double magnitude) const;

    Tracer tracer_;
    std::optional<TurnoffSelection> turnoff_;
    std::vector<Node> nodes_;
    /// The sum of the nodes' weights, but for turnoff stars.
    double node_weight_ = 0;
    double node_spacing_ = 0;
    double width_;
    double reach_;
    std::vector<Segment> segments_;
    std::optional<double> rule_sigma_;
    /// By order, for a tabulated function.
    std::vector<std::vector<WeightedPoint>> rules_;
};

/// The magnitude of a star of the tracer's nominal luminosity at that distance in kpc, and the
/// inverse.
double apparent_magnitude(const Tracer& tracer, double distance);
double apparent_distance(const Tracer& tracer, double magnitude);
/// ln(true distance / apparent distance) for a star of the fitted magnitude.
double distance_shift(const Tracer& tracer);
/// The table must have an area.
double mean_magnitude(std::span<const LuminosityPoint> table);

}  // namespace mws::survey
