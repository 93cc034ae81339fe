#include "separation/workunit/lattice/resolution.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <variant>

#include "separation/model/coordinates.hpp"

#include "separation/workunit/lattice/features.hpp"

namespace mws {
namespace {

// The errors below are those of interpolating a Gaussian, times factors for the share of a tile's
// stars that meet the worst case. bench/lattice_error measures how they come out.
constexpr double along_share = 0.05;
constexpr double across_share = 0.033;
constexpr double distance_share = 0.04;
constexpr double magnitude_share = 0.057;
constexpr double cut_off_share = 0.15;
/// The luminosity function's discrete points sample a narrow panel like a comb, which adds error.
constexpr double comb_share = 1.2;
/// The fraction of one source's part of the allowed error that a neglected component may take.
constexpr double negligible_share = 0.1;
/// The error of interpolating ln selection at magnitude level 1. Each level divides it by 100.
constexpr double selection_error = 1e-4;
constexpr double gain_of_a_level = 100;
/// A tile at magnitude level 0 costs about as much as this many stars.
constexpr std::size_t tile_cost = 70;
/// Beyond this radius, in radians, a tile's box is too curved to be treated as a cone.
constexpr double widest_cone = 0.5;

class Resolver {
public:
    /// `allowed` is the error in one source's ln density. Interpolation errors have either sign and
    /// grow as sqrt(N), but those of neglected components have one sign and grow as N.
    Resolver(const Lattice& lattice, const kernels::Mixture& mixture, double background_share,
             double allowed, bool rough)
        : lattice_(lattice),
          mixture_(mixture),
          floor_share_(std::min(0.5, 2 * background_share)),
          allowed_(allowed),
          rough_(rough),
          log_negligible_(std::log(negligible_share * allowed /
                                   std::sqrt(static_cast<double>(lattice.root().count())))),
          far_(1.3 * distance_at(lattice.kernel().magnitudes.max)) {
        for (const double scale : mixture.scales) {
            log_scales_.push_back(std::log(scale * lattice.response()));
        }
    }

    TilePlan run() {
        descend(lattice_.root());
        return std::move(plan_);
    }

private:
    void descend(const Lattice::Tile& tile) {
        if (tile.count() == 0) {
            return;
        }
        const bool last = tile.halves[0] == nullptr;
        if (auto visit = visit_to(tile, rough_ && (last || tile.count() < 8 * tile_cost))) {
            if (rough_ || tile.count() > tile_cost << visit->magnitude_level) {
                plan_.visits.push_back(std::move(*visit));
                return;
            }
        } else if (!last && tile.count() > 4 * tile_cost) {
            descend(*tile.halves[0]);
            descend(*tile.halves[1]);
            return;
        }
        if (!plan_.direct.empty() && plan_.direct.back().end == tile.leaves.first) {
            plan_.direct.back().end = tile.leaves.end;
        } else {
            plan_.direct.push_back(tile.leaves);
        }
    }

    /// Returns nothing if the tile does not resolve some component, unless `anyhow` is set.
    std::optional<TilePlan::Visit> visit_to(const Lattice::Tile& tile, bool anyhow) {
        if (tile.cone.radius > widest_cone && !anyhow) {
            return {};
        }
        // A stream's own stars must not pass for the background that it stands on.
        const double log_floor =
            std::log(std::min(tile.density, lattice_.root().density) * floor_share_);
        features_.clear();
        std::size_t level = 0;
        for (std::size_t component = 0; component < log_scales_.size(); ++component) {
            const FeatureQuery query{tile.cone, lattice_.reach(), far_,
                                     log_scales_[component] - log_floor, log_negligible_};
            const auto feature =
                std::visit([&](const auto& density) { return feature_of(density, query); },
                           mixture_.densities[component]);
            if (feature) {
                level = rough_ ? 0 : std::max(level, magnitude_level(*feature));
                if (!anyhow &&
                    (!sky_resolves(tile, *feature) || level == Lattice::magnitude_levels)) {
                    return {};
                }
                features_.emplace_back(component, *feature);
            }
        }
        TilePlan::Visit visit{&tile, level};
        visit.parts.reserve(features_.size());
        for (const auto& [component, feature] : features_) {
            const auto sight = sight_of(feature, level, anyhow);
            if (!sight) {
                return {};
            }
            visit.parts.push_back(
                {component, {sight->convolution, sight->distances, mixture_.scales[component]}});
        }
        return visit;
    }

    [[nodiscard]] bool sky_resolves(const Lattice::Tile& tile, const Feature& feature) const {
        const double error =
            along_share *
                error_of_eight(radians(tile.longitude.width()), feature.angle / feature.sharpness) +
            across_share * error_of_four(radians(tile.latitude.width()), feature.angle);
        return feature.contrast * error <= allowed_;
    }

    /// The coarsest level that resolves the feature, or Lattice::magnitude_levels if none does.
    [[nodiscard]] std::size_t magnitude_level(const Feature& feature) const {
        const MagnitudeKernel& kernel = lattice_.kernel();
        // A feature thinner than the convolution's spacing ripples, which no polynomial follows.
        const double ripple = 2 * std::exp(-19.7 * std::pow(feature.depth / kernel.spacing, 2));
        const bool cut_off_shows =
            magnitude_at(feature.core.min) + kernel.reach - feature.depth < kernel.magnitudes.max;
        const double blurred =
            std::sqrt(feature.depth * feature.depth + kernel.spread * kernel.spread);
        double of_selection = selection_error;
        std::size_t level = 1;
        for (; level < Lattice::magnitude_levels; ++level, of_selection /= gain_of_a_level) {
            const double width = lattice_.magnitudes(level).width();
            // However sharp a step is, interpolation misses it by at most 15% of its height.
            const double of_step =
                kernel.cut_off * std::min(0.15, error_of_eight(width, feature.depth));
            const double error =
                magnitude_share * (ripple + error_of_eight(width, blurred / feature.sharpness)) +
                (cut_off_shows ? cut_off_share * of_step : 0);
            if (std::max(of_selection, feature.contrast * error) <= allowed_) {
                break;
            }
        }
        return level;
    }

    [[nodiscard]] std::optional<kernels::Sight> sight_of(const Feature& feature,
                                                         std::size_t magnitude_level,
                                                         bool anyhow) const {
        const Interval wanted{magnitude_at(feature.distances.min),
                              magnitude_at(feature.distances.max)};
        for (std::size_t level = 0; level < Lattice::distance_levels; ++level) {
            const Panels& panels = lattice_.distances(level);
            const kernels::IndexRange range{panels.panel_start(wanted.min),
                                            panels.panel_start(wanted.max) + Lattice::order};
            const bool resolved =
                (distance_share +
                 comb_share *
                     std::min(1.0, std::pow(8 * lattice_.kernel().spacing / panels.width(), 4))) *
                    feature.glare * error_of_eight(panels.width(), feature.depth) <=
                allowed_;
            const std::size_t count = range.end - range.first;
            const bool finest =
                level + 1 == Lattice::distance_levels || 2 * count > kernels::Sight::most_distances;
            if (count <= kernels::Sight::most_distances && (resolved || (anyhow && finest))) {
                return kernels::Sight{&lattice_.convolution(magnitude_level, level), range};
            }
        }
        return {};
    }

    const Lattice& lattice_;
    const kernels::Mixture& mixture_;
    /// The fraction of the sources' density that the mixture can be assumed to reach.
    double floor_share_;
    double allowed_;
    bool rough_;
    double log_negligible_;
    double far_;
    std::vector<double> log_scales_;
    std::vector<std::pair<std::size_t, Feature>> features_;
    TilePlan plan_;
};

}  // namespace

TilePlan plan_for_sum(const Lattice& lattice, const kernels::Mixture& mixture,
                      double background_share, double nats) {
    return Resolver(lattice, mixture, background_share,
                    nats / std::sqrt(static_cast<double>(lattice.root().count())), false)
        .run();
}

TilePlan plan_for_information(const Lattice& lattice, const kernels::Mixture& mixture) {
    constexpr double allowed = 0.01;
    return Resolver(lattice, mixture, 1, allowed, true).run();
}

}  // namespace mws
