#include "separation/likelihood/lattice/depths.hpp"

#include <algorithm>
#include <cmath>

#include "separation/model/coordinates.hpp"

namespace mws::survey {
namespace {

/// The widest panel, in magnitudes, at level 0.
constexpr double widest_panel = 2.2;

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

/// `fill(magnitude, row)` adds a row's entries.
template <class Fill>
LinearMap map_to(const Panels& rows, std::size_t columns, const Fill& fill) {
    std::vector<Vector> entries(rows.size(), Vector(columns));
    for (std::size_t row = 0; row < rows.size(); ++row) {
        fill(rows.node(row), std::span(entries[row]));
    }
    return {band_matrix(rows.size(), columns, [&](auto row, auto at) { return entries[row][at]; }),
            band_matrix(columns, rows.size(), [&](auto at, auto row) { return entries[row][at]; })};
}

}  // namespace

Depths::Depths(const LuminosityFunction& luminosity_function, Interval magnitudes)
    : luminosity_function_(luminosity_function),
      distances_(
          {luminosity_function.ln_distance_at(magnitudes.min) - luminosity_function.reach(),
           luminosity_function.ln_distance_at(magnitudes.max) + luminosity_function.reach()}),
      reach_{std::exp(distances_.ln_reach().min), std::exp(distances_.ln_reach().max)} {
    const auto count = static_cast<std::size_t>(std::ceil(magnitudes.width() / widest_panel));
    for (std::size_t level = 0; level < magnitude_levels; ++level) {
        magnitudes_.emplace_back(magnitudes, count << level, order);
    }
}

const LinearMap& Depths::convolution(std::size_t magnitude_level, DistanceGrid grid) const {
    return convolutions_[DistanceGrids::table_of(grid).value() * magnitude_levels + magnitude_level]
        .get([&] {
            return map_to(
                magnitudes_[magnitude_level], distances_.size(grid),
                [&](double magnitude, std::span<double> row) {
                    if (grid.type == DistanceGrid::Type::apparent) {
                        distances_.spread(grid, {luminosity_function_.ln_distance_at(magnitude), 1},
                                          row);
                        return;
                    }
                    for (const WeightedPoint& point : luminosity_function_.points(magnitude)) {
                        distances_.spread(grid, point, row);
                    }
                });
        });
}

const LinearMap& Depths::interpolation(std::size_t coarse, std::size_t fine) const {
    return interpolations_[coarse * magnitude_levels + fine].get([&] {
        const Panels& columns = magnitudes_[coarse];
        return map_to(
            magnitudes_[fine], columns.size(), [&](double magnitude, std::span<double> row) {
                columns.interpolate(magnitude, row.subspan(columns.panel_start(magnitude), order));
            });
    });
}

}  // namespace mws::survey
