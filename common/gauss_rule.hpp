// Gauss rules: n weighted points that sum every polynomial of degree below 2n as a measure does.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace mws {

struct WeightedPoint {
    double position = 0;
    double weight = 0;
};

/// The Gauss-Legendre rule on [-1, 1], ascending and exactly symmetric.
std::vector<WeightedPoint> gauss_legendre(std::size_t order);

inline constexpr std::size_t most_kept_nodes = 32;
/// The same, made once, for an order from 1 to most_kept_nodes.
std::span<const WeightedPoint> legendre_rule(std::size_t order);

inline constexpr std::size_t most_hermite_nodes = 12;
/// The Gauss-Hermite rule of the standard normal distribution, for an order from 1 to that.
std::span<const WeightedPoint> hermite_rule(std::size_t order);

/// The three-term recurrence of a discrete measure's orthogonal polynomials, from which its Gauss
/// rule of any order up to the recurrence's follows.
class Recurrence {
public:
    /// `points` ascend, and their weights have one sign.
    Recurrence(std::span<const WeightedPoint> points, std::size_t order);
    /// Joins two measures, up to the order of their recurrences. `lower` must lie below `upper`,
    /// and their weights must have one sign.
    Recurrence(const Recurrence& lower, const Recurrence& upper, std::size_t order);

    /// The rule's points ascend. There are fewer if the measure has too few distinct points.
    [[nodiscard]] std::vector<WeightedPoint> gauss_rule(std::size_t order) const;

private:
    /// An empty recurrence, for positions from `low` to `high`.
    Recurrence(double low, double high);
    template <class Advance>
    void extend(std::size_t order, Advance advance);

    double middle_;
    double half_width_;
    double total_ = 0;
    std::vector<double> diagonal_;
    std::vector<double> off_diagonal_;
};

}  // namespace mws
