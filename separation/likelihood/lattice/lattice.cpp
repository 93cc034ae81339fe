#include "separation/likelihood/lattice/lattice.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/cpu_routines.hpp"
#include "separation/model/sky/cone.hpp"

namespace mws::survey {
namespace {

using kernels::LineValues;

/// Fewer stars than this cost less one by one than a tile does.
constexpr std::size_t leaf_stars = 64;
/// Bounds the memory of the tiles.
constexpr std::size_t most_leaves = 20'000;
/// In spacings of the samples. A smaller tile has more lines than samples.
constexpr double leaf_size = 5;
/// In radians. The halving would never end if many stars shared one position.
constexpr double least_size = 1e-5;
/// In degrees. A wider footprint is no stripe.
constexpr double widest_stripe = 4;
/// Eight nodes resolve a length this many times that which four nodes resolve.
constexpr double stripe_aspect = 2.5;

double place_in(const Interval& side, double position) {
    return (position - side.min) / side.width();
}

/// One block's part of the outer product of the polynomials along and across.
LineValues on_block(const std::array<double, Lattice::along>& x,
                    const std::array<double, Lattice::along>& y, std::size_t block) {
    LineValues made;
#pragma GCC unroll 4
    for (std::size_t row = 0; row < Lattice::block_rows; ++row) {
        for (std::size_t at = 0; at < x.size(); ++at) {
            made.at[row * x.size() + at] = y[block * Lattice::block_rows + row] * x[at];
        }
    }
    return made;
}

/// Its equator follows the samples, whose middle is at the longitude 0.
kernels::StripeFrame frame_along(const std::vector<Sampling::Sample>& samples) {
    std::array<Vec3, 3> moments{};
    Vec3 mean;
    for (const Spot& spot : samples) {
        const auto& [u, area, plot] = spot;
        moments = {moments[0] + area * u.x * u, moments[1] + area * u.y * u,
                   moments[2] + area * u.z * u};
        mean = mean + area * u;
    }
    const Vec3 pole = weakest_axis(moments);
    const bool lopsided = length(cross(pole, mean)) > 1e-3 * length(mean) + 1e-9;
    return frame_about(pole, lopsided ? mean : Vec3{pole.y + 0.1, pole.z - 0.2, -pole.x});
}

}  // namespace

Lattice::Lattice(const Depths& depths, const Sampling& sampling, std::span<const Profile> profiles,
                 std::span<CountedStar> stars, std::span<const float> star_weights,
                 const Pulse& pulse)
    : depths_(depths),
      sampling_(sampling),
      profiles_(profiles),
      stars_(stars),
      star_weights_(star_weights),
      frame_(frame_along(sampling.samples)),
      places_(sampling.samples.size()) {
    Interval longitude{180, -180};
    Interval latitude{90, -90};
    const auto placed = [&](Vec3 direction) {
        const StripeAngles at = stripe_angles(frame_, direction, 0);
        longitude = {std::min(longitude.min, at.mu - 1e-3), std::max(longitude.max, at.mu + 1e-3)};
        latitude = {std::min(latitude.min, at.nu - 1e-3), std::max(latitude.max, at.nu + 1e-3)};
        return at;
    };
    samples_.reserve(sampling.samples.size());
    for (const Sampling::Sample& sample : sampling.samples) {
        const auto [mu, nu] = placed(sample.direction);
        samples_.push_back({mu, nu, samples_.size()});
    }
    for (std::size_t at = 0; at < stars.size(); ++at) {
        if (at % 8192 == 0) {
            pulse();
        }
        const auto [mu, nu] = placed(stars[at].direction);
        stars[at].longitude = static_cast<float>(mu);
        stars[at].latitude = static_cast<float>(nu);
    }
    if (latitude.width() < widest_stripe && longitude.width() > stripe_aspect * latitude.width()) {
        across_ = {{0, 1}, 1, block_rows};
    }
    add_tile({longitude, latitude}, {0, stars.size()}, {0, samples_.size()}, pulse);
    for (std::size_t at = 0; at < samples_.size(); ++at) {
        places_[samples_[at].origin] = at;
    }
}

const Lattice::Tile* Lattice::add_tile(std::array<Interval, 2> box, kernels::IndexRange stars,
                                       kernels::IndexRange samples, const Pulse& pulse) {
    pulse();
    Tile& tile = tiles_.emplace_back();
    const Interval longitude = tile.longitude = box[0];
    const Interval latitude = tile.latitude = box[1];
    // Near a pole the tile is short, but polynomials must still follow the longitude's sine.
    tile.length = radians(longitude.width()) *
                  std::max(0.25, std::cos(radians(std::clamp(0.0, latitude.min, latitude.max))));
    tile.height = radians(latitude.width());
    tile.cone = {stripe_direction(frame_, longitude.middle(), latitude.middle()),
                 std::hypot(tile.length, tile.height) / 2};
    tile.stars = stars;
    tile.samples = samples;

    const std::span own_stars = stars_.subspan(stars.first, stars.size());
    const std::span own_samples = std::span(samples_).subspan(samples.first, samples.size());
    const double size = std::max(tile.length, tile.height);
    if (size < least_size || (stars.size() <= std::max(leaf_stars, stars_.size() / most_leaves) &&
                              (own_samples.empty() || size <= leaf_size * sampling_.spacing))) {
        std::ranges::sort(own_stars, {}, [](const CountedStar& star) {
            return std::pair{star.magnitude, star.place};
        });
        for (const Sample& sample : own_samples) {
            tile.area += sampling_.samples[sample.origin].area;
        }
        return &tile;
    }
    const std::size_t axis =
        tile.length > (across() == along ? 1 : stripe_aspect) * tile.height ? 0 : 1;
    const double cut = box[axis].middle();
    const auto is_lower = [&](const auto& point) {
        return (axis == 0 ? point.longitude : point.latitude) < cut;
    };
    const std::size_t star_split = stars.end - std::ranges::partition(own_stars, is_lower).size();
    const std::size_t sample_split =
        samples.end - std::ranges::partition(own_samples, is_lower).size();
    std::array halves{box, box};
    halves[0][axis].max = halves[1][axis].min = cut;
    tile.halves = {
        add_tile(halves[0], {stars.first, star_split}, {samples.first, sample_split}, pulse),
        add_tile(halves[1], {star_split, stars.end}, {sample_split, samples.end}, pulse)};
    tile.area = tile.halves[0]->area + tile.halves[1]->area;
    return &tile;
}

const std::vector<kernels::TileLines>& Lattice::lines(const Tile& tile) const {
    return tile.lines.get([&] {
        std::vector<kernels::TileLines> made(blocks());
        for (std::size_t line = 0; line < along * across(); ++line) {
            const Vec3 direction = stripe_direction(
                frame_, tile.longitude.min + tile.longitude.width() * along_.node(line % along),
                tile.latitude.min + tile.latitude.width() * across_.node(line / along));
            made[line / LineValues::size].set(line % LineValues::size, direction);
        }
        return made;
    });
}

const Lattice::Weights& Lattice::weights(const Tile& tile, std::size_t level,
                                         const kernels::CpuPath& path) const {
    return tile.weights[level].get([&] {
        const Panels& rows = depths_.magnitudes(level);
        std::vector<LineValues> made(blocks() * rows.size());
        std::array<double, along> x{};
        std::array<double, along> y{};
        std::array<double, Depths::order> z{};
        // By block, and then by panel.
        std::vector<kernels::OuterSums> panels;
        for (std::size_t first = 0; first < made.size(); first += z.size()) {
            panels.emplace_back(path, std::span(made).subspan(first, z.size()));
        }
        for (const CountedStar& star : stars_.subspan(tile.stars.first, tile.stars.size())) {
            along_.interpolate(place_in(tile.longitude, star.longitude), x);
            across_.interpolate(place_in(tile.latitude, star.latitude), y);
            const std::size_t first = rows.interpolate(star.magnitude, z);
            if (!star_weights_.empty()) {
                std::ranges::for_each(z, [&](double& own) { own *= star_weights_[star.place]; });
            }
            for (std::size_t block = 0; block < blocks(); ++block) {
                panels[(block * rows.size() + first) / z.size()].add(z.data(),
                                                                     on_block(x, y, block));
            }
        }
        std::ranges::for_each(panels, &kernels::OuterSums::finish);
        double total = 0;
        for (const LineValues& row : made) {
            total += sum_of(row);
        }
        return Weights{kernels::Constants(std::move(made)), total};
    });
}

const std::vector<std::vector<Coverage>>& Lattice::coverage(const Tile& tile,
                                                            const kernels::CpuPath& path) const {
    return tile.coverage.get([&] {
        std::vector<std::vector<Coverage>> made(blocks());
        std::map<const Exposure*, kernels::OuterSums> exposed;
        std::array<double, along> x{};
        std::array<double, along> y{};
        for (const Sample& sample :
             std::span(samples_).subspan(tile.samples.first, tile.samples.size())) {
            const Sampling::Sample& own = sampling_.samples[sample.origin];
            const std::size_t field = sampling_.pieces[own.piece].field;
            const Profile* const profile =
                profiles_.empty() || profiles_[sample.origin].shares.empty()
                    ? nullptr
                    : &profiles_[sample.origin];
            const std::size_t at =
                std::ranges::find(made[0], field, &Coverage::field) - made[0].begin();
            along_.interpolate(place_in(tile.longitude, sample.longitude), x);
            across_.interpolate(place_in(tile.latitude, sample.latitude), y);
            for (std::size_t block = 0; block < blocks(); ++block) {
                if (at == made[block].size()) {
                    made[block].push_back(
                        {field,
                         {},
                         profile != nullptr
                             ? std::make_shared<Exposure>(profile->nodes, profile->layers())
                             : nullptr});
                }
                const LineValues areas = kernels::on_all_lines(own.area) * on_block(x, y, block);
                add_scaled(made[block][at].areas, 1, areas);
                if (profile != nullptr) {
                    Exposure* const exposure = made[block][at].exposure.get();
                    exposed.try_emplace(exposure, exposure->sums(path))
                        .first->second.add(profile->shares.data(), areas);
                }
            }
        }
        for (auto& [exposure, sums] : exposed) {
            sums.finish();
        }
        return made;
    });
}

}  // namespace mws::survey
