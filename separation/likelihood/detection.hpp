// What a field detects at each magnitude, as weights on the lattice's nodes.
#pragma once

#include <array>
#include <vector>

#include "separation/likelihood/lattice/depths.hpp"
#include "separation/model/selection/luminosity_function.hpp"

namespace mws::survey {

/// One field at one vector.
struct SelectionWeights {
    /// By level and node: the rate's integral over magnitude is the sum of these times what is
    /// seen.
    std::array<Vector, Depths::magnitude_levels> weights;
    /// Their derivatives by the faint limit.
    std::array<Vector, Depths::magnitude_levels> derivatives;
    /// The sum over its stars of ln(rate / what is seen), and its derivative by the faint limit.
    double log_sum = 0;
    double log_sum_by_limit = 0;
};

class Detection {
public:
    Detection(const Field& field, const LuminosityFunction& luminosity_function,
              const Depths& depths);

    /// Before any exposure.
    void add_star(const Field& field, double magnitude);
    [[nodiscard]] double star_count() const { return star_count_; }

    /// `field` has the vector's values. Rough weights are never negative.
    [[nodiscard]] SelectionWeights selection_weights(const Field& field, bool rough) const;
    /// An exposure's weights if every star were detected.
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
        /// `width` with the listed completeness.
        double listed_width = 0;
        double stars = 0;
        /// Exact, then rough.
        std::array<std::array<Shares, Depths::magnitude_levels>, 2> shares;
    };

    [[nodiscard]] SelectionWeights uncalibrated(const Field& field, bool rough) const;

    Panels fine_;
    std::array<std::size_t, Depths::magnitude_levels> node_counts_{};
    std::vector<FinePoint> points_;
    double star_count_ = 0;
    double listed_log_sum_ = 0;
    /// Exact, then rough, for vectors that have no faint limit.
    std::array<Lazy<SelectionWeights>, 2> usual_;
};

/// `rule` on each piece between the ascending `edges` and the corners of the listed completeness.
std::vector<WeightedPoint> rule_between_corners(const Field& field, Vector edges,
                                                const std::vector<WeightedPoint>& rule);

/// The rate at that magnitude, over what is seen.
double detected_at(const Field& field, const LuminosityFunction& luminosity_function,
                   double magnitude);

}  // namespace mws::survey
