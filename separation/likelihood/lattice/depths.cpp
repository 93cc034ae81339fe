#include "separation/likelihood/lattice/depths.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "separation/model/coordinates.hpp"

namespace mws {
namespace {

/// The widest panel, in magnitudes, at level 0.
constexpr double widest_panel = 2.2;

std::vector<Panels> panel_levels(Interval interval, std::size_t levels) {
    const auto count = static_cast<std::size_t>(std::ceil(interval.width() / widest_panel));
    std::vector<Panels> panels;
    panels.reserve(levels);
    for (std::size_t level = 0; level < levels; ++level) {
        panels.emplace_back(interval, count << level, Depths::order);
    }
    return panels;
}

/// Calls `entry(row, column)` for every element, and finds each pair of rows' non-zero band.
template <class Entry>
kernels::BandMatrix band_matrix(std::size_t rows, std::size_t columns, const Entry& entry) {
    kernels::BandMatrix matrix{columns, std::vector<double>(rows * columns),
                               std::vector<kernels::IndexRange>(rows / 2, {columns, 0})};
    for (std::size_t row = 0; row < rows; ++row) {
        kernels::IndexRange& band = matrix.bands[row / 2];
        for (std::size_t at = 0; at < columns; ++at) {
            const double value = entry(row, at);
            matrix.entries[row * columns + at] = value;
            if (value != 0) {
                band = {std::min(band.first, at), std::max(band.end, at + 1)};
            }
        }
    }
    // The bands' ends must not fall from row to row, even where a row is all zeros.
    for (std::size_t pair = 1; pair < matrix.bands.size(); ++pair) {
        matrix.bands[pair].end = std::max(matrix.bands[pair].end, matrix.bands[pair - 1].end);
        kernels::IndexRange* const mirrored = &matrix.bands[matrix.bands.size() - pair];
        mirrored[-1].first = std::min(mirrored[-1].first, mirrored->first);
    }
    return matrix;
}

}  // namespace

Depths::Depths(MagnitudeKernel kernel)
    : kernel_(std::move(kernel)),
      reach_{kernel_.points(kernel_.magnitudes.min).front().position,
             kernel_.points(kernel_.magnitudes.max).back().position},
      magnitudes_(panel_levels(kernel_.magnitudes, magnitude_levels)),
      distances_(
          panel_levels({magnitude_at(reach_.min), magnitude_at(reach_.max)}, distance_levels)) {
    const double middle = kernel_.magnitudes.middle();
    for (const WeightedPoint& point : kernel_.points(middle)) {
        response_ += point.weight * std::pow(distance_at(middle) / point.position, 3);
    }
}

const kernels::Convolution& Depths::convolution(std::size_t magnitude_level,
                                                std::size_t distance_level) const {
    return convolutions_[magnitude_level * distance_levels + distance_level].get([&] {
        const Panels& rows = magnitudes_[magnitude_level];
        const Panels& columns = distances_[distance_level];
        std::vector<Vector> entries(rows.size(), Vector(columns.size()));
        Vector distances;
        for (std::size_t at = 0; at < columns.size(); ++at) {
            distances.push_back(distance_at(columns.node(at)));
        }
        std::array<double, order> polynomials{};
        for (std::size_t row = 0; row < rows.size(); ++row) {
            for (const WeightedPoint& point : kernel_.points(rows.node(row))) {
                const std::size_t first =
                    columns.interpolate(magnitude_at(point.position), polynomials);
                for (std::size_t at = 0; at < order; ++at) {
                    entries[row][first + at] +=
                        point.weight * polynomials[at] *
                        (kernel_.power == 0
                             ? 1
                             : std::pow(distances[first + at] / point.position, kernel_.power));
                }
            }
        }
        return kernels::Convolution{
            distances,
            band_matrix(rows.size(), columns.size(),
                        [&](auto row, auto at) { return entries[row][at]; }),
            band_matrix(columns.size(), rows.size(),
                        [&](auto at, auto row) { return entries[row][at]; })};
    });
}

}  // namespace mws
