// A field's selection function in magnitude, as quadrature weights on the lattice's nodes. The
// selection is rate / seen, where `seen` is the convolved density of convolver.hpp.
#pragma once

#include <array>
#include <vector>

#include "separation/likelihood/lattice/depths.hpp"
#include "separation/model/selection/luminosity_function.hpp"

namespace mws::survey {

/// The selection of one field, for one vector of parameters.
struct SelectionWeights {
    /// Indexed by level and node, such that ∫ rate dm = Σ weight × seen.
    std::array<Vector, Depths::magnitude_levels> weights;
    /// d weight / d faint_limit.
    std::array<Vector, Depths::magnitude_levels> derivatives;
    /// Σ ln selection over the field's stars, and its derivative by the faint limit.
    double log_sum = 0;
    double log_sum_by_limit = 0;
};

class Detection {
public:
    Detection(const Field& field, const LuminosityFunction& luminosity_function,
              const Depths& depths);

    /// All stars must be added before the first call of selection_weights.
    void add_star(const Field& field, double magnitude);
    [[nodiscard]] double star_count() const { return star_count_; }

    /// `field` holds the current parameters. Rough weights are less exact, but never negative.
    [[nodiscard]] SelectionWeights selection_weights(const Field& field, bool rough) const;
    /// The weights that the field would have if it detected every star.
    [[nodiscard]] decltype(SelectionWeights::weights) perfect_weights(const Field& field) const;

private:
    struct Shares {
        std::size_t first = 0;
        std::array<double, Depths::order> of_node{};
    };
    struct FinePoint {
        double magnitude;
        double width;
        double efficiency;
        /// The quadrature weight `width`, with the listed completeness folded in.
        double listed_width = 0;
        double stars = 0;
        /// The point's interpolation weights on the lattice's nodes: the exact ones, then the
        /// rough.
        std::array<std::array<Shares, Depths::magnitude_levels>, 2> shares;
    };

    [[nodiscard]] SelectionWeights uncalibrated(const Field& field, bool rough) const;

    Panels fine_;
    std::array<std::size_t, Depths::magnitude_levels> node_counts_{};
    std::vector<FinePoint> points_;
    double star_count_ = 0;
    double listed_log_sum_ = 0;
    /// Caches the exact and the rough weights of a field that has no faint_limit parameter.
    std::array<Lazy<SelectionWeights>, 2> usual_;
};

/// A composite quadrature rule: `rule` on each piece between the ascending `edges` and the corners
/// of the listed completeness.
std::vector<WeightedPoint> rule_between_corners(const Field& field, Vector edges,
                                                const std::vector<WeightedPoint>& rule);

/// The selection at that magnitude: rate / seen.
double detected_at(const Field& field, const LuminosityFunction& luminosity_function,
                   double magnitude);

}  // namespace mws::survey
