#include "common/gauss_rule.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "common/compensated_sum.hpp"

namespace mws {
namespace {

/// Two doubles, which every 64-bit CPU handles at once.
using Pair [[gnu::vector_size(16)]] = double;

/// Two successive orthogonal polynomials at two points, each times the root of the point's weight.
struct Polynomials {
    Pair x;
    Pair current;
    Pair previous;
};

struct Norms {
    double plain;
    double times_x;
};

/// Steps to the next monic polynomial, and sums its square in the same pass.
Norms advance(std::span<Polynomials> points, double centre, double coupling_squared) {
    // Adding in short runs keeps the rounding of a long sum near that of a short one.
    constexpr std::size_t run = 32;
    CompensatedSum plain;
    CompensatedSum times_x;
    for (std::size_t first = 0; first < points.size(); first += run) {
        Pair squares{};
        Pair moments{};
        for (Polynomials& at : points.subspan(first, std::min(run, points.size() - first))) {
            const Pair next = (at.x - centre) * at.current - coupling_squared * at.previous;
            at.previous = at.current;
            at.current = next;
            squares += next * next;
            moments += next * next * at.x;
        }
        plain.add(squares[0] + squares[1]);
        times_x.add(moments[0] + moments[1]);
    }
    return {plain.value(), times_x.value()};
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
                const double norm = std::sqrt(bulge * bulge + pivot * pivot);
                off[row + 1] = norm;
                sine = bulge / norm;
                cosine = pivot / norm;
                const double lower = diagonal[row + 1] - moved;
                const double mixed = (diagonal[row] - lower) * sine + 2 * cosine * kept;
                moved = sine * mixed;
                diagonal[row + 1] = lower + moved;
                pivot = cosine * mixed - kept;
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

// Stieltjes's procedure. It loses orthogonality as the order nears the count, which repeats a node
// but leaves the rule as accurate.
Recurrence::Recurrence(std::span<const WeightedPoint> points, std::size_t order)
    : middle_((points.front().position + points.back().position) / 2),
      half_width_(std::max((points.back().position - points.front().position) / 2,
                           std::numeric_limits<double>::min())) {
    CompensatedSum total;
    for (const WeightedPoint& point : points) {
        total.add(point.weight);
    }
    total_ = total.value();
    std::vector<Polynomials> polynomials((points.size() + 1) / 2);
    for (std::size_t at = 0; at < points.size(); ++at) {
        polynomials[at / 2].x[at % 2] = (points[at].position - middle_) / half_width_;
        polynomials[at / 2].previous[at % 2] = std::sqrt(points[at].weight / total_);
    }
    // This step only moves the constant polynomial into place.
    Norms norms = advance(polynomials, 0, -1);
    double coupling_squared = 0;
    while (true) {
        diagonal_.push_back(norms.times_x / norms.plain);
        if (diagonal_.size() == std::min(order, points.size())) {
            return;
        }
        const Norms next = advance(polynomials, diagonal_.back(), coupling_squared);
        coupling_squared = next.plain / norms.plain;
        constexpr double exhausted = 1e-26;
        if (!(coupling_squared > exhausted)) {
            return;
        }
        off_diagonal_.push_back(std::sqrt(coupling_squared));
        norms = next;
    }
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

}  // namespace mws
