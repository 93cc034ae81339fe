#include "separation/likelihood/lattice/depths.hpp"

#include <algorithm>
#include <cmath>

#include "separation/model/coordinates.hpp"

namespace mws::survey {
namespace {

/// The widest panel, in magnitudes, at level 0.
constexpr double widest_panel = 2.2;

/// `fill(magnitude, row)` adds a row's entries.
template <class Fill>
LinearMap map_to(const Panels& rows, std::size_t columns, const Fill& fill) {
    std::vector<Vector> entries(rows.size(), Vector(columns));
    for (std::size_t row = 0; row < rows.size(); ++row) {
        fill(rows.node(row), std::span(entries[row]));
    }
    return {{rows.size(), columns, [&](auto row, auto at) { return entries[row][at]; }},
            {columns, rows.size(), [&](auto at, auto row) { return entries[row][at]; }}};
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

kernels::RowSpan Depths::distances_in(kernels::Routine& routine, const DistanceRun& run) const {
    return distance_rows_.in(routine, distances_, run, 2, [&](const DistanceRun& own, auto rows) {
        Vector logs(own.count);
        distances_.write(own, logs.data());
        for (std::size_t node = 0; node < logs.size(); ++node) {
            rows[2 * node] = kernels::on_all_lines(std::exp(logs[node]));
            rows[2 * node + 1] = kernels::on_all_lines(logs[node]);
        }
    });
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
