// What a paper says of a halo: its shape, its stars and its profile.
#pragma once

#include "separation/fit/figures.hpp"

namespace mws {

/// Figures in the order of their titles, each with its error.
struct Measured {
    Vector values;
    Vector errors;
};

inline constexpr std::array halo_figure_titles{"theta",       "phi",          "inner_slope",
                                               "outer_slope", "break_radius", "middle_axis",
                                               "short_axis",  "stars_between"};

// Each takes the number of a component whose kind is a halo.

/// The shape is that at the geometric mean of the radii.
Measured halo_figures(const Estimate& estimate, std::size_t component, Interval radii);
/// ln density at each of those values of s, and then q at each as a distance from the centre.
Measured halo_profile(const Estimate& estimate, std::size_t component, const Vector& radii);

}  // namespace mws
