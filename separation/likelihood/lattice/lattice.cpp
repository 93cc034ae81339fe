#include "separation/likelihood/lattice/lattice.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "separation/model/coordinates.hpp"

namespace mws {
namespace {

constexpr std::size_t block_rows = kernels::LineValues::size / Lattice::along;
/// Fewer stars than this cost less one by one than a tile does.
constexpr std::size_t leaf_sources = 192;
/// Limits the halving, which would never end if many stars share one position.
constexpr int deepest = 40;
/// Eight nodes resolve a length this many times that which four nodes resolve.
constexpr double stripe_aspect = 3.2;

double place_in(const Interval& side, double position) {
    return (position - side.min) / side.width();
}

/// Adds the outer product scale × x × y to a tile's lines, whose blocks are `stride` apart.
void add_to_lines(double scale, const std::array<double, Lattice::along>& x,
                  std::span<const double> y, kernels::LineValues* blocks, std::size_t stride) {
    for (std::size_t side = 0; side < y.size(); ++side) {
        const double weight = scale * y[side];
        double* const line = blocks[side / block_rows * stride].at + side % block_rows * x.size();
#pragma GCC unroll 8
        for (std::size_t at = 0; at < Lattice::along; ++at) {
            line[at] += weight * x[at];
        }
    }
}

}  // namespace

Lattice::Lattice(const kernels::StripeFrame& frame, Interval longitude, Interval latitude,
                 MagnitudeKernel kernel, std::span<const Source> sources, Tiling tiling)
    : Depths(std::move(kernel)),
      frame_(frame),
      tiling_(std::move(tiling)),
      across_({0, 1}, 1, tiling_.across),
      origins_(sources.size()) {
    std::iota(origins_.begin(), origins_.end(), 0);
    add_tile({longitude, latitude}, {0, sources.size()}, {0, tiling_.samples.size()}, sources, 0);
    tiling_.pulse = {};
    sources_.reserve(sources.size());
    for (const std::uint32_t origin : origins_) {
        sources_.push_back(sources[origin]);
    }
}

const Lattice::Tile* Lattice::add_tile(std::array<Interval, 2> box, kernels::IndexRange sources,
                                       kernels::IndexRange samples, std::span<const Source> given,
                                       int depth) {
    if (tiling_.pulse) {
        tiling_.pulse();
    }
    Tile& tile = tiles_.emplace_back();
    const Interval longitude = tile.longitude = box[0];
    const Interval latitude = tile.latitude = box[1];
    // Near a pole the tile is short, but polynomials must still follow the longitude's sine.
    const double length =
        longitude.width() *
        std::max(0.25, std::cos(radians(std::clamp(0.0, latitude.min, latitude.max))));
    tile.cone = {stripe_direction(frame_, longitude.middle(), latitude.middle()),
                 radians(std::hypot(length, latitude.width()) / 2)};
    tile.size = radians(std::max(length, latitude.width()));
    tile.sources = sources;
    tile.samples = samples;
    tile.leaves.first = leaves_.size();
    const double extent = radians(longitude.width()) *
                          (std::sin(radians(latitude.max)) - std::sin(radians(latitude.min))) *
                          kernel().magnitudes.width() * std::numbers::ln10 / 5;
    tile.density = static_cast<double>(tile.count()) / static_cast<double>(given.size()) / extent;

    const std::span own(origins_.data() + sources.first, tile.count());
    const std::span own_samples(tiling_.samples.data() + samples.first,
                                samples.end - samples.first);
    for (const SkySample& sample : own_samples) {
        tile.area += sample.area;
    }
    if ((tile.count() <= leaf_sources &&
         (own_samples.empty() || degrees(tile.size) <= tiling_.finest)) ||
        depth == deepest) {
        std::ranges::stable_sort(own, {}, [&](std::uint32_t at) { return given[at].magnitude; });
        leaves_.push_back(&tile);
    } else {
        const double aspect = tiling_.across == along ? 1 : stripe_aspect;
        const std::size_t axis = length > aspect * latitude.width() ? 0 : 1;
        const double cut = box[axis].middle();
        const auto is_lower = [&](const auto& point) {
            return (axis == 0 ? point.longitude : point.latitude) < cut;
        };
        const std::size_t split =
            sources.end - std::ranges::stable_partition(own, [&](std::uint32_t at) {
                              return is_lower(given[at]);
                          }).size();
        const std::size_t sample_split =
            samples.end - std::ranges::stable_partition(own_samples, is_lower).size();
        std::array halves{box, box};
        halves[0][axis].max = halves[1][axis].min = cut;
        tile.halves = {add_tile(halves[0], {sources.first, split}, {samples.first, sample_split},
                                given, depth + 1),
                       add_tile(halves[1], {split, sources.end}, {sample_split, samples.end}, given,
                                depth + 1)};
    }
    tile.leaves.end = leaves_.size();
    return &tile;
}

const std::vector<kernels::TileLines>& Lattice::lines(const Tile& tile) const {
    return tile.lines.get([&] {
        std::vector<kernels::TileLines> blocks(tiling_.across / block_rows);
        for (std::size_t line = 0; line < along * tiling_.across; ++line) {
            const Vec3 direction = stripe_direction(
                frame_, tile.longitude.min + tile.longitude.width() * along_.node(line % along),
                tile.latitude.min + tile.latitude.width() * across_.node(line / along));
            blocks[line / kernels::LineValues::size].set(line % kernels::LineValues::size,
                                                         direction);
        }
        return blocks;
    });
}

/// `share(polynomials)` may change what a source gives each node along one axis.
template <class Share>
Lattice::NodeValues Lattice::spread_sources(const Tile& tile, std::size_t level,
                                            Share share) const {
    const Panels& rows = magnitudes(level);
    NodeValues values(tiling_.across / block_rows * rows.size());
    std::array<double, along> x{};
    Vector y(tiling_.across);
    std::array<double, order> z{};
    for (const Source& source : std::span(sources_).subspan(tile.sources.first, tile.count())) {
        along_.interpolate(place_in(tile.longitude, source.longitude), x);
        across_.interpolate(place_in(tile.latitude, source.latitude), y);
        const std::size_t first = rows.interpolate(source.magnitude, z);
        share(x);
        share(y);
        share(z);
        for (std::size_t row = 0; row < order; ++row) {
            add_to_lines(z[row], x, y, &values[first + row], rows.size());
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
            std::ranges::fill(polynomials, 0);
            *nearest = 1;
        });
    });
}

const std::vector<Lattice::Coverage>& Lattice::coverage(const Tile& tile) const {
    return tile.coverage.get([&] {
        std::vector<Coverage> all;
        const NodeValues none(tiling_.across / block_rows);
        std::array<double, along> x{};
        Vector y(tiling_.across);
        for (std::size_t at = tile.samples.first; at < tile.samples.end; ++at) {
            const SkySample& sample = tiling_.samples[at];
            const auto found = std::ranges::find(all, sample.footprint, &Coverage::footprint);
            Coverage& own = found != all.end()
                                ? *found
                                : all.emplace_back(Coverage{sample.footprint, none, none});
            for (const auto& [spread, blocks] : {std::pair{&Panels::interpolate, &own.weights},
                                                 std::pair{&Panels::share, &own.shares}}) {
                (along_.*spread)(place_in(tile.longitude, sample.longitude), x);
                (across_.*spread)(place_in(tile.latitude, sample.latitude), y);
                add_to_lines(sample.area, x, y, blocks->data(), 1);
            }
        }
        return all;
    });
}

}  // namespace mws
