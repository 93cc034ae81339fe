#include "common/gauss_rule.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>

#include "common/compensated_sum.hpp"

namespace mws {
namespace {

/// Sums `term(i)` in short interleaved runs, which is both faster and more accurate than one.
template <class Term>
double blocked_sum(std::size_t count, Term term) {
    constexpr std::size_t lanes = 4;
    constexpr std::size_t block = 64;
    CompensatedSum total;
    std::size_t at = 0;
    while (at + lanes <= count) {
        std::array<double, lanes> partial{};
        for (const std::size_t end = std::min(at + block, count); at + lanes <= end; at += lanes) {
#pragma GCC unroll 4
            for (std::size_t lane = 0; lane < lanes; ++lane) {
                partial[lane] += term(at + lane);
            }
        }
        total.add((partial[0] + partial[1]) + (partial[2] + partial[3]));
    }
    for (; at < count; ++at) {
        total.add(term(at));
    }
    return total.value();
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
    for (std::size_t index = 0; index < (order + 1) / 2; ++index) {
        // Extended precision, because the outermost weights are ill-conditioned in the root.
        long double root = std::cos(std::numbers::pi * (index + 0.75) / (order + 0.5));
        long double slope = 0;
        for (int newton_step = 0; newton_step < 5; ++newton_step) {
            long double value = 1;
            long double previous = 0;
            for (std::size_t degree = 1; degree <= order; ++degree) {
                const long double next =
                    ((2 * degree - 1) * root * value - (degree - 1) * previous) / degree;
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

// Lanczos iteration on the diagonal matrix of the positions. It loses orthogonality as the order
// nears the count, which repeats a node but leaves the rule as accurate.
Recurrence::Recurrence(std::span<const WeightedPoint> points, std::size_t order)
    : middle_((points.front().position + points.back().position) / 2),
      half_width_(std::max((points.back().position - points.front().position) / 2,
                           std::numeric_limits<double>::min())) {
    const std::size_t count = points.size();
    total_ = blocked_sum(count, [&](std::size_t at) { return points[at].weight; });
    std::vector<double> x(count);
    std::vector<double> current(count);
    std::vector<double> previous(count);
    for (std::size_t at = 0; at < count; ++at) {
        x[at] = (points[at].position - middle_) / half_width_;
        current[at] = std::sqrt(points[at].weight / total_);
    }
    double coupling = 0;
    double scale = 1;
    while (true) {
        const double centre = blocked_sum(count, [&](std::size_t at) {
            current[at] *= scale;
            previous[at] = x[at] * current[at] - coupling * previous[at];
            return previous[at] * current[at];
        });
        diagonal_.push_back(centre);
        coupling = std::sqrt(blocked_sum(count, [&](std::size_t at) {
            previous[at] -= centre * current[at];
            return previous[at] * previous[at];
        }));
        constexpr double exhausted = 1e-13;
        if (diagonal_.size() == std::min(order, count) || coupling < exhausted) {
            return;
        }
        off_diagonal_.push_back(coupling);
        scale = 1 / coupling;
        current.swap(previous);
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
