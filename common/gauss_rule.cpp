#include "common/gauss_rule.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include <array>
#include <numbers>
#include "common/compensated_sum.hpp"

#include "common/lazy.hpp"

namespace mws {
namespace {

/// Two doubles, which every 64-bit CPU handles at once.
using Pair [[gnu::vector_size(16)]] = double;

constexpr std::size_t lanes = 8;

/// Two successive orthogonal polynomials at some points, each times the root of the point's weight.
struct alignas(64) Polynomials {
    double x[lanes];
    double current[lanes];
    double previous[lanes];
};

struct Norms {
    double plain;
    double times_x;
};

/// Starts the recurrence: scales the points to [-1, 1], and puts the constant in `previous`.
std::vector<Polynomials> constant_at(std::span<const WeightedPoint> points, double middle,
                                     double half_width, double total) {
    std::vector<Polynomials> polynomials((points.size() + lanes - 1) / lanes);
    for (std::size_t at = 0; at < points.size(); ++at) {
        polynomials[at / lanes].x[at % lanes] = points[at].position - middle;
        polynomials[at / lanes].previous[at % lanes] = points[at].weight;
    }
    for (Polynomials& at : polynomials) {
        for (std::size_t lane = 0; lane < lanes; ++lane) {
            at.x[lane] /= half_width;
            at.previous[lane] = std::sqrt(at.previous[lane] / total);
        }
    }
    return polynomials;
}

/// Steps to the next monic polynomial, and sums its square in the same pass.
Norms advance_at_points(std::span<Polynomials> points, double centre, double coupling_squared) {
    // Adding in short runs keeps the rounding of a long sum near that of a short one.
    constexpr std::size_t run = 32;
    CompensatedSum plain;
    CompensatedSum times_x;
    for (std::size_t first = 0; first < points.size(); first += run) {
        double squares[lanes] = {};
        double moments[lanes] = {};
        for (Polynomials& at : points.subspan(first, std::min(run, points.size() - first))) {
            for (std::size_t lane = 0; lane < lanes; ++lane) {
                const double next =
                    (at.x[lane] - centre) * at.current[lane] - coupling_squared * at.previous[lane];
                at.previous[lane] = at.current[lane];
                at.current[lane] = next;
                squares[lane] += next * next;
                moments[lane] += next * next * at.x[lane];
            }
        }
        plain.add(std::accumulate(squares, squares + lanes, 0.0));
        times_x.add(std::accumulate(moments, moments + lanes, 0.0));
    }
    return {plain.value(), times_x.value()};
}

/// The same polynomials in the orthonormal bases of two measures, where multiplying by x is a
/// tridiagonal matrix. So two recurrences are joined without finding their rules.
struct Coefficients {
    Pair diagonal;
    /// Couples this row with the next.
    Pair off_diagonal;
    Pair current;
    Pair previous;
};

Norms advance_in_bases(std::span<Coefficients> rows, double centre, double coupling_squared) {
    Pair squares{};
    Pair moments{};
    for (std::size_t row = 1; row + 1 < rows.size(); ++row) {
        const Coefficients& above = rows[row - 1];
        Coefficients& at = rows[row];
        // The row above has already stepped.
        const Pair next = (at.diagonal - centre) * at.current +
                          above.off_diagonal * above.previous +
                          at.off_diagonal * rows[row + 1].current - coupling_squared * at.previous;
        at.previous = at.current;
        at.current = next;
        squares += next * next;
        moments += next * (at.diagonal * next + 2 * above.off_diagonal * above.current);
    }
    return {squares[0] + squares[1], moments[0] + moments[1]};
}

/// Implicit QL steps on a symmetric tridiagonal matrix whose entries are at most about 1. Leaves
/// the eigenvalues in `diagonal`, and returns each eigenvector's first component.
std::vector<double> diagonalise(std::vector<double>& diagonal, std::vector<double>& off) {
    const std::size_t size = diagonal.size();
    std::vector<double> first(size);
    first[0] = 1;
    for (std::size_t top = 0; top + 1 < size; ++top) {
        constexpr int max_sweeps = 60;
        for (int sweep = 0; sweep < max_sweeps; ++sweep) {
            std::size_t bottom = top;
            while (bottom + 1 < size &&
                   std::abs(off[bottom]) > std::numeric_limits<double>::epsilon() / 4) {
                ++bottom;
            }
            if (bottom == top) {
                break;
            }
            const double slope = (diagonal[top + 1] - diagonal[top]) / (2 * off[top]);
            const double root = std::copysign(std::sqrt(slope * slope + 1), slope);
            double pivot = diagonal[bottom] - diagonal[top] + off[top] / (slope + root);
            double sine = 1;
            double cosine = 1;
            double moved = 0;
            for (std::size_t row = bottom; row-- > top;) {
                const double bulge = sine * off[row];
                const double kept = cosine * off[row];
                // Each row waits for the last one's pivot, so the pivot is formed without a square
                // root.
                const double norm_squared = bulge * bulge + pivot * pivot;
                const double inverse = 1 / norm_squared;
                const double norm = std::sqrt(norm_squared);
                const double lower = diagonal[row + 1] - moved;
                const double mixed = (diagonal[row] - lower) * bulge + 2 * kept * pivot;
                off[row + 1] = norm;
                sine = bulge * inverse * norm;
                cosine = pivot * inverse * norm;
                moved = bulge * mixed * inverse;
                diagonal[row + 1] = lower + moved;
                pivot = pivot * mixed * inverse - kept;
                const double below = first[row + 1];
                first[row + 1] = sine * first[row] + cosine * below;
                first[row] = cosine * first[row] - sine * below;
            }
            diagonal[top] -= moved;
            off[top] = pivot;
            off[bottom] = 0;
        }
    }
    return first;
}

}  // namespace

std::vector<WeightedPoint> gauss_legendre(std::size_t order) {
    std::vector<WeightedPoint> rule(order);
    // Extended precision, because the outermost weights are ill-conditioned in the root.
    std::vector<long double> ratios;
    for (std::size_t degree = 1; degree <= order; ++degree) {
        ratios.push_back(static_cast<long double>(degree - 1) / degree);
    }
    for (std::size_t index = 0; index < (order + 1) / 2; ++index) {
        long double root = std::cos(std::numbers::pi * (index + 0.75) / (order + 0.5));
        long double slope = 0;
        for (int newton_step = 0; newton_step < 5; ++newton_step) {
            long double value = 1;
            long double previous = 0;
            for (const long double ratio : ratios) {
                const long double next = (1 + ratio) * root * value - ratio * previous;
                previous = value;
                value = next;
            }
            slope = order * (previous - root * value) / (1 - root * root);
            root -= value / slope;
        }
        const double position = 2 * index + 1 == order ? 0 : static_cast<double>(root);
        const auto weight = static_cast<double>(2 / ((1 - root * root) * slope * slope));
        rule[index] = {-position, weight};
        rule[order - 1 - index] = {position, weight};
    }
    return rule;
}

Recurrence::Recurrence(double low, double high)
    : middle_((low + high) / 2),
      half_width_(std::max((high - low) / 2, std::numeric_limits<double>::min())) {}

// Stieltjes's procedure. It loses orthogonality as the order nears the count, which repeats a node
// but leaves the rule as accurate.
template <class Advance>
void Recurrence::extend(std::size_t order, Advance advance) {
    diagonal_.reserve(order);
    off_diagonal_.reserve(order);
    // This step only moves the constant polynomial into place.
    Norms norms = advance(0, -1);
    double coupling_squared = 0;
    while (true) {
        diagonal_.push_back(norms.times_x / norms.plain);
        if (diagonal_.size() == order) {
            return;
        }
        const Norms next = advance(diagonal_.back(), coupling_squared);
        coupling_squared = next.plain / norms.plain;
        constexpr double exhausted = 1e-26;
        if (!(coupling_squared > exhausted)) {
            return;
        }
        off_diagonal_.push_back(std::sqrt(coupling_squared));
        norms = next;
    }
}

Recurrence::Recurrence(std::span<const WeightedPoint> points, std::size_t order)
    : Recurrence(points.front().position, points.back().position) {
    CompensatedSum total;
    for (const WeightedPoint& point : points) {
        total.add(point.weight);
    }
    total_ = total.value();
    std::vector<Polynomials> polynomials = constant_at(points, middle_, half_width_, total_);
    extend(std::min(order, points.size()), [&](double centre, double coupling_squared) {
        return advance_at_points(polynomials, centre, coupling_squared);
    });
}

Recurrence::Recurrence(const Recurrence& lower, const Recurrence& upper, std::size_t order)
    : Recurrence(lower.middle_ - lower.half_width_, upper.middle_ + upper.half_width_) {
    total_ = lower.total_ + upper.total_;
    // The rows are padded with one of zeros at each end.
    std::vector<Coefficients> rows(std::max(lower.diagonal_.size(), upper.diagonal_.size()) + 2);
    for (std::size_t side = 0; side < 2; ++side) {
        const Recurrence& part = side == 0 ? lower : upper;
        const double scale = part.half_width_ / half_width_;
        const double shift = (part.middle_ - middle_) / half_width_;
        for (std::size_t at = 0; at < part.diagonal_.size(); ++at) {
            rows[at + 1].diagonal[side] = shift + scale * part.diagonal_[at];
            rows[at].off_diagonal[side] = at == 0 ? 0 : scale * part.off_diagonal_[at - 1];
        }
        rows[1].previous[side] = std::sqrt(part.total_ / total_);
    }
    extend(std::min(order, lower.diagonal_.size() + upper.diagonal_.size()),
           [&](double centre, double coupling_squared) {
               return advance_in_bases(rows, centre, coupling_squared);
           });
}

std::vector<WeightedPoint> Recurrence::gauss_rule(std::size_t order) const {
    const std::size_t size = std::min(order, diagonal_.size());
    std::vector<double> nodes(diagonal_.begin(), diagonal_.begin() + size);
    std::vector<double> off(size);
    std::copy_n(off_diagonal_.begin(), size - 1, off.begin());
    const std::vector<double> first = diagonalise(nodes, off);
    std::vector<WeightedPoint> rule(size);
    for (std::size_t at = 0; at < size; ++at) {
        rule[at] = {middle_ + half_width_ * nodes[at], total_ * first[at] * first[at]};
    }
    std::ranges::sort(rule, {}, &WeightedPoint::position);
    return rule;
}

std::span<const WeightedPoint> legendre_rule(std::size_t order) {
    static const std::array<Lazy<std::vector<WeightedPoint>>, most_kept_nodes + 1> rules;
    return rules.at(order).get([&] { return gauss_legendre(order); });
}

std::span<const WeightedPoint> hermite_rule(std::size_t order) {
    static const std::array<Lazy<std::vector<WeightedPoint>>, most_hermite_nodes + 1> rules;
    return rules.at(order).get([&] {
        // Equal steps give every moment of a Gaussian to rounding.
        constexpr double step = 0.25;
        std::vector<WeightedPoint> normal;
        for (int at = -50; at <= 50; ++at) {
            const double x = at * step;
            normal.push_back({x, step * std::exp(-x * x / 2) / std::sqrt(2 * std::numbers::pi)});
        }
        return Recurrence(normal, order).gauss_rule(order);
    });
}

}  // namespace mws
