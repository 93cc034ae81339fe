#include "separation/lattice/lattice.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "separation/model/coordinates.hpp"

namespace mws {
namespace {

static_assert(Lattice::along * Lattice::across == kernels::LineValues::size);

/// In magnitudes, at level 0.
constexpr double widest_panel = 2.2;
/// Fewer stars than this cost less one by one than a tile does.
constexpr std::size_t leaf_sources = 192;
/// Many stars may share one position.
constexpr int deepest = 40;
/// Eight nodes resolve over such a length what four do over one.
constexpr double tile_aspect = 3.2;

double middle_of(const Ends& bound) { return (bound.min + bound.max) / 2; }

std::vector<Panels> panel_levels(Ends interval, std::size_t levels) {
    const auto count = static_cast<std::size_t>(std::ceil(interval.width() / widest_panel));
    std::vector<Panels> panels;
    panels.reserve(levels);
    for (std::size_t level = 0; level < levels; ++level) {
        panels.emplace_back(interval, count << level, Lattice::order);
    }
    return panels;
}

/// `entry(row, column)` may be asked for any.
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
    // Both ends must rise with the rows, also where no magnitude sees a distance.
    for (std::size_t pair = 1; pair < matrix.bands.size(); ++pair) {
        matrix.bands[pair].end = std::max(matrix.bands[pair].end, matrix.bands[pair - 1].end);
        kernels::IndexRange* const mirrored = &matrix.bands[matrix.bands.size() - pair];
        mirrored[-1].first = std::min(mirrored[-1].first, mirrored->first);
    }
    return matrix;
}

}  // namespace

Lattice::Lattice(const kernels::StripeFrame& frame, Ends longitude, Ends latitude, Vision vision,
                 std::span<const Source> sources)
    : frame_(frame),
      vision_(std::move(vision)),
      reach_{vision_.points(vision_.magnitudes.min).front().position,
             vision_.points(vision_.magnitudes.max).back().position},
      magnitudes_(panel_levels(vision_.magnitudes, magnitude_levels)),
      distances_(
          panel_levels({magnitude_at(reach_.min), magnitude_at(reach_.max)}, distance_levels)),
      origins_(sources.size()) {
    const double middle = middle_of(vision_.magnitudes);
    for (const WeightedPoint& point : vision_.points(middle)) {
        response_ += point.weight * std::pow(distance_at(middle) / point.position, 3);
    }
    std::iota(origins_.begin(), origins_.end(), 0);
    add_tile(longitude, latitude, {0, sources.size()}, sources, 0);
    sources_.reserve(sources.size());
    for (const std::uint32_t origin : origins_) {
        sources_.push_back(sources[origin]);
    }
}

const Lattice::Tile* Lattice::add_tile(Ends longitude, Ends latitude, kernels::IndexRange range,
                                       std::span<const Source> given, int depth) {
    Tile& tile = tiles_.emplace_back();
    tile.longitude = longitude;
    tile.latitude = latitude;
    tile.cone = {stripe_direction(frame_, middle_of(longitude), middle_of(latitude)),
                 radians(std::hypot(longitude.width(), latitude.width()) / 2)};
    tile.sources = range;
    tile.leaves.first = leaves_.size();
    const double extent = radians(longitude.width()) *
                          (std::sin(radians(latitude.max)) - std::sin(radians(latitude.min))) *
                          vision_.magnitudes.width() * std::numbers::ln10 / 5;
    tile.density = static_cast<double>(tile.count()) / static_cast<double>(given.size()) / extent;

    const std::span own(origins_.data() + range.first, tile.count());
    if (tile.count() <= leaf_sources || depth == deepest) {
        std::ranges::stable_sort(own, {}, [&](std::uint32_t at) { return given[at].magnitude; });
        leaves_.push_back(&tile);
    } else {
        const bool lengthwise = longitude.width() > tile_aspect * latitude.width();
        const double cut = middle_of(lengthwise ? longitude : latitude);
        const std::size_t split =
            range.end - std::ranges::stable_partition(own, [&](std::uint32_t at) {
                            return (lengthwise ? given[at].longitude : given[at].latitude) < cut;
                        }).size();
        for (const bool upper : {false, true}) {
            std::array box{longitude, latitude};
            (upper ? box[lengthwise ? 0 : 1].min : box[lengthwise ? 0 : 1].max) = cut;
            tile.halves[upper ? 1 : 0] =
                add_tile(box[0], box[1], {upper ? split : range.first, upper ? range.end : split},
                         given, depth + 1);
        }
    }
    tile.leaves.end = leaves_.size();
    return &tile;
}

const kernels::TileLines& Lattice::lines(const Tile& tile) const {
    return tile.lines.get([&] {
        kernels::TileLines made{};
        for (std::size_t line = 0; line < kernels::LineValues::size; ++line) {
            const Vec3 direction = stripe_direction(
                frame_, tile.longitude.min + tile.longitude.width() * along_.node(line % along),
                tile.latitude.min + tile.latitude.width() * across_.node(line / along));
            made.x.at[line] = direction.x;
            made.y.at[line] = direction.y;
            made.z.at[line] = direction.z;
        }
        return made;
    });
}

/// `share(polynomials)` may change what a source gives each node along one axis.
template <class Share>
Lattice::NodeValues Lattice::spread_sources(const Tile& tile, std::size_t level,
                                            Share share) const {
    NodeValues values(magnitudes_[level].size());
    std::array<double, along> x{};
    std::array<double, across> y{};
    std::array<double, order> z{};
    for (const Source& source : std::span(sources_).subspan(tile.sources.first, tile.count())) {
        along_.interpolate((source.longitude - tile.longitude.min) / tile.longitude.width(), x);
        across_.interpolate((source.latitude - tile.latitude.min) / tile.latitude.width(), y);
        const std::size_t first = magnitudes_[level].interpolate(source.magnitude, z);
        share(x);
        share(y);
        share(z);
        for (std::size_t row = 0; row < order; ++row) {
            for (std::size_t side = 0; side < across; ++side) {
                const double weight = source.weight * z[row] * y[side];
                double* const line = values[first + row].at + side * along;
#pragma GCC unroll 8
                for (std::size_t at = 0; at < along; ++at) {
                    line[at] += weight * x[at];
                }
            }
        }
    }
    return values;
}

const Lattice::NodeValues& Lattice::weights(const Tile& tile, std::size_t level) const {
    return tile.weights[level].get([&] { return spread_sources(tile, level, [](auto&) {}); });
}

const Lattice::NodeValues& Lattice::counts(const Tile& tile) const {
    return tile.counts.get([&] {
        return spread_sources(tile, 0, [](auto& polynomials) {
            const auto nearest = std::ranges::max_element(polynomials);
            polynomials.fill(0);
            *nearest = 1;
        });
    });
}

const kernels::Convolution& Lattice::convolution(std::size_t magnitude_level,
                                                 std::size_t distance_level) const {
    return convolutions_[magnitude_level * distance_levels + distance_level].get([&] {
        const Panels& rows = magnitudes_[magnitude_level];
        const Panels& columns = distances_[distance_level];
        std::vector<Vector> entries(rows.size(), Vector(columns.size()));
        std::array<double, order> polynomials{};
        for (std::size_t row = 0; row < rows.size(); ++row) {
            for (const WeightedPoint& point : vision_.points(rows.node(row))) {
                const std::size_t first =
                    columns.interpolate(magnitude_at(point.position), polynomials);
                for (std::size_t at = 0; at < order; ++at) {
                    entries[row][first + at] += point.weight * polynomials[at];
                }
            }
        }
        kernels::Convolution made{{},
                                  band_matrix(rows.size(), columns.size(),
                                              [&](auto row, auto at) { return entries[row][at]; }),
                                  band_matrix(columns.size(), rows.size(),
                                              [&](auto at, auto row) { return entries[row][at]; })};
        for (std::size_t at = 0; at < columns.size(); ++at) {
            made.distances.push_back(distance_at(columns.node(at)));
        }
        return made;
    });
}

}  // namespace mws
