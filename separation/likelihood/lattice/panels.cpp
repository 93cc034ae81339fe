#include "separation/likelihood/lattice/panels.hpp"

#include <algorithm>

#include "common/gauss_rule.hpp"

namespace mws {

Panels::Panels(Interval interval, std::size_t count, std::size_t order)
    : start_(interval.min), width_(interval.width() / static_cast<double>(count)), count_(count) {
    for (const WeightedPoint& point : legendre_rule(order)) {
        nodes_.push_back((point.position + 1) / 2);
    }
    for (const double node : nodes_) {
        double product = 1;
        for (const double other : nodes_) {
            product *= other == node ? 1 : node - other;
        }
        normalisers_.push_back(1 / product);
    }
}

double Panels::node(std::size_t index) const {
    const std::size_t panel = index / nodes_.size();
    return start_ + width_ * (static_cast<double>(panel) + nodes_[index % nodes_.size()]);
}

std::vector<Interval> Panels::cells() const {
    std::vector<Interval> all;
    for (double edge = start_; all.size() < size();) {
        for (const WeightedPoint& point : legendre_rule(nodes_.size())) {
            all.push_back({edge, edge + width_ * point.weight / 2});
            edge = all.back().max;
        }
    }
    return all;
}

std::size_t Panels::panel_start(double position) const {
    const double panel =
        std::clamp((position - start_) / width_, 0.0, static_cast<double>(count_ - 1));
    return static_cast<std::size_t>(panel) * nodes_.size();
}

std::size_t Panels::interpolate(double position, std::span<double> polynomials) const {
    const std::size_t first = panel_start(position);
    const std::size_t panel = first / nodes_.size();
    const double x = (position - start_) / width_ - static_cast<double>(panel);
    double product = 1;
    for (std::size_t at = 0; at < nodes_.size(); ++at) {
        polynomials[at] = product * normalisers_[at];
        product *= x - nodes_[at];
    }
    product = 1;
    for (std::size_t at = nodes_.size(); at-- > 0;) {
        polynomials[at] *= product;
        product *= x - nodes_[at];
    }
    return first;
}

}  // namespace mws
