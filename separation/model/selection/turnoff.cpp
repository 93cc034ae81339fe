#include "separation/model/selection/turnoff.hpp"

#include <array>
#include <cmath>
#include <numbers>

#include "common/gauss_rule.hpp"
#include "separation/model/coordinates.hpp"

namespace mws {
namespace {

constexpr double plain_width = 0.6;
constexpr double modfit_bright_width = 0.36;

double modfit_faint_width(double distance) { return 0.52 / (1 + std::exp(12 - distance)) + 0.76; }

double falloff_of(double width) { return 1 / (2 * width * width); }

/// This polynomial was fitted below 80 kpc, and is negative beyond modfit_reach.
double modfit_efficiency(double distance) {
    constexpr std::array first{561.945007,     -16.7343282, 0.109325822, 1.34993610e-3,
                               -1.42044161e-5, 0.0,         0.0,         0.0};
    constexpr std::array second{8.55878159,    -10.4891551,    3.51630757,    -0.229741062,
                                6.72278105e-3, -1.01910181e-4, 7.82787167e-7, -2.41452056e-9};
    double sum = 0;
#pragma GCC unroll 8
    for (std::size_t power = first.size(); power-- > 0;) {
        sum = sum * distance + (first[power] + second[power]);
    }
    return sum / 532;
}

double completeness(double magnitude) {
    return 0.9402 / (1 + std::exp(sdss_faint_steepness * (magnitude - sdss_faint_limit)));
}

}  // namespace

TurnoffSelection::TurnoffSelection(const Model& model)
    : modfit_(model.modfit),
      classic_(model.generation == Generation::classic),
      has_quadratic_term_(!model.newbg && (model.background.a != 0 || model.background.b != 0 ||
                                           model.background.c != 0)),
      background_(model.background) {
    const double factor = classic_ ? spread_reach : 1;
    for (const WeightedPoint& point : gauss_legendre(model.convolve)) {
        const double t = -spread_reach * point.position;
        const double ratio = ratio_at(t);
        const double gaussian = t > 0 ? 1 : std::exp(-bright_falloff() * t * t);
        nodes_.push_back({t, ratio, factor * point.weight * ratio * ratio * ratio * gaussian});
    }
}

TurnoffSelection::AtDistance TurnoffSelection::at(double distance) const {
    const double faint_width = modfit_ ? modfit_faint_width(distance) : plain_width;
    const double mean_width = modfit_ ? (modfit_bright_width + faint_width) / 2 : plain_width;
    const double efficiency = modfit_ ? modfit_efficiency(distance) : 1;
    return {efficiency * completeness(magnitude_at(distance)) /
                (mean_width * std::sqrt(2 * std::numbers::pi)),
            falloff_of(faint_width)};
}

double TurnoffSelection::faint_falloff(double distance) const {
    return falloff_of(modfit_ ? modfit_faint_width(distance) : plain_width);
}

double TurnoffSelection::bright_falloff() const { return falloff_of(least_width()); }

double TurnoffSelection::weight(const Node& node, const AtDistance& at) {
    return at.norm * node.weight * (node.t > 0 ? std::exp(-at.falloff * node.t * node.t) : 1);
}

double TurnoffSelection::least_width() const { return modfit_ ? modfit_bright_width : plain_width; }

double TurnoffSelection::quadratic_term(double distance) const {
    if (!has_quadratic_term_) {
        return 0;
    }
    const AtDistance here = at(distance);
    const double magnitude = magnitude_at(distance);
    double sum = 0;
    for (const Node& node : nodes_) {
        const double m = classic_ ? magnitude - node.t : magnitude + node.t;
        sum += weight(node, here) * (background_.a * m * m + background_.b * m + background_.c);
    }
    return sum;
}

double TurnoffSelection::ratio_at(double t) { return std::pow(10.0, -t / 5); }

double TurnoffSelection::t_at(double ratio) { return -5 * std::log10(ratio); }

}  // namespace mws
