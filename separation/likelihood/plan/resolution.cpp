#include "separation/likelihood/plan/resolution.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "separation/model/sky/cone.hpp"

namespace mws::survey {
namespace {

/// The errors of fewer stars than this are not averaged away so surely.
constexpr double fewest_averaged_stars = 360'000;
/// The share of the allowed error that goes to errors which do not average.
constexpr double common_share = 0.1;
// The fraction of an interpolation's worst error that reaches ln L: on the sky, in distance, in
// magnitude, and on the sky for the integral alone, of a
// component with a peak and of one without.
constexpr double sky_share = 0.01;
constexpr double distance_share = 0.3;
constexpr double magnitude_share = 0.005;
constexpr double integral_share = 3e-3;
constexpr double smooth_share = 1e-5;
/// Where the footprint covers only a part of a tile, the errors cancel less. This much of what is
/// missing adds to `integral_share`.
constexpr double ragged_share = 0.2;
/// The fraction of the allowed error that a neglected component may take, and a cap on that.
constexpr double left_out_share = 0.3;
constexpr double most_left_out = 3e-3;
/// Where the luminosity function is cut off, a thin component's rate has a step. A panel of so many
/// of its depths follows that step, and over a wider one this fraction of its height reaches ln L.
constexpr double depths_about_a_step = 10;
constexpr double step_share = 0.025;
/// The background density at a tile's faint end, as a fraction of its mean.
constexpr double faint_share = 0.3;
/// In radians. Over a wider tile, polynomials do not even follow the direction.
constexpr double widest_integral_tile = 0.8;
/// A component without a peak has no Gaussian's high derivatives, so its integral takes panels this
/// much wider.
constexpr double smooth_reach = 1.5;
/// In ln r. The lattice has no narrower panels.
constexpr double narrowest_lattice_panel = 0.04;

double eighth_root(double x) { return std::sqrt(std::sqrt(std::sqrt(x))); }

/// Over how many sigmas so many nodes interpolate a Gaussian of height 1 with that error.
double interpolated_sigmas(std::size_t nodes, double error) {
    return nodes == 4 ? 4 * std::sqrt(std::sqrt(error / 0.41)) : 4 * eighth_root(error / 0.01);
}

/// The same for the integral by eight nodes.
double integrated_sigmas(double error) { return 6 * std::sqrt(eighth_root(error / 1e-4)); }

/// The fewest Hermite nodes that average r^3 with that error. All stars share it, however smooth
/// the density is.
std::size_t hermite_order_for_volume(double sigma, double error) {
    // With n nodes it is (3 sigma)^2n n! / (2n)!.
    std::size_t order = 2;
    for (double found = std::pow(3 * sigma, 4) / 12; found > error && order < most_hermite_nodes;
         ++order) {
        found *= 9 * sigma * sigma / static_cast<double>(4 * order + 2);
    }
    return order;
}

bool fits(const Lattice::Tile& tile, std::size_t across, double sigma, double error) {
    return tile.length <= sigma * interpolated_sigmas(Lattice::along, error) &&
           tile.height <= sigma * interpolated_sigmas(across, error);
}

/// The first level of magnitudes whose panels are no wider than `widest`, or else the number of
/// levels. Those of level 0 are `top` wide.
std::size_t level_for(double widest, double top) {
    std::size_t level = 0;
    for (; level < Depths::magnitude_levels && top > widest; ++level) {
        top /= 2;
    }
    return level;
}

/// A component's height over the background, up to 1. At g sigmas from its peak, a Gaussian's
/// derivatives are bounded by about exp(-g^2 / 4).
double contrast_of(const FeatureScale& scale, double log_height) {
    return std::exp(std::min(0.0, log_height - scale.gap * scale.gap / 4));
}

}  // namespace

std::size_t legendre_order(double sigmas, double error) {
    // With n nodes the error is at most (pi / 2) (sigmas / 4)^2n / (2^n n!). Mostly, a tenth of
    // that is left once the errors of neighbouring rules have cancelled.
    constexpr std::size_t most_nodes = 2000;
    double bound = 0.1 * std::numbers::pi / 2;
    for (std::size_t order = 1; order <= most_kept_nodes; ++order) {
        bound *= sigmas * sigmas / 32 / static_cast<double>(order);
        if (bound <= error) {
            return order;
        }
    }
    // A longer range is cut into pieces, whose rules have about two nodes a sigma.
    return static_cast<std::size_t>(
        std::clamp<double>(2 * sigmas, most_kept_nodes + 1, most_nodes));
}

Resolution::Resolution(const RateModel& rate_model, const Population& population,
                       const Demand& demand, const kernels::CpuPath& path)
    : rate_model_(rate_model),
      population_(population),
      demand_(demand),
      path_(path),
      about_centre_(frame_about(normalised(rate_model.model.sun().centre()), {0, 1, 0})),
      blur_(population.luminosity_function.width() / magnitudes_per_e_fold) {
    const Catalogue& catalogue = rate_model.catalogue;
    const auto stars = static_cast<double>(catalogue.kept().size());
    star_error_ = demand.nats / std::sqrt(std::max(stars, fewest_averaged_stars));
    common_error_ = demand.integral_error.value_or(
        std::max(1e-9, common_share * demand.nats / std::max(stars, 1000.0)));
    if (const LuminosityFunction& spread = population.star_spread(); spread.reach() > 0) {
        nearest_shape_ = spread.shape(population.depths.reach().min);
        cut_off_ = spread.shape(population.depths.reach().max).at(-spread.reach());
    }
    for (std::size_t component = 0; component < rate_model.components(); ++component) {
        const auto& density = rate_model.seen(population, component).density;
        const std::optional<double> depth =
            demand.shortcuts ? rate_model.gaussian_depth(population, component) : std::nullopt;
        combs_.push_back(depth ? DistanceGrids::comb_for(*depth) : std::nullopt);
        const Core centre{std::exp(-distance_shift(rate_model.tracer_of(population))) *
                          rate_model.model.sun().centre()};
        cores_.push_back(density ? density->core().value_or(centre) : centre);
    }
    const Lattice::Tile& root = population.lattice->root();
    for (const auto& [field, selection] : population.mean_selections) {
        selection_ += calibration_of(rate_model.model.fields[field]) * selection;
    }
    // The counts tell the background, unless the model has far less than that.
    const double counted = faint_share * counted_level(root);
    background_ = std::clamp(30 * lowest_smooth_level(), 1e-20, std::max(counted, 1e-20));
    allows_lattice_ = demand.shortcuts && demand.stars && population.spreads.empty() &&
                      background_ > 1e-3 * counted;
}

bool Resolution::is_fine(const FeatureScale& scale) const {
    // A float rounds ln r by 2e-7, and alike on all lines. Over a feature's depth, that times the
    // root of its stars is about the bias of a fit, in errors. A direction's rounding averages out.
    const auto stars = static_cast<double>(population_.stars.size());
    return scale.angle < 3e-4 || scale.depth < std::max(1e-3, 1e-5 * std::sqrt(stars));
}

double Resolution::lent_blur(std::size_t component) const {
    return DistanceGrids::blur_of(combs_[component].value_or(DistanceGrid{}));
}

DistanceGrid Resolution::grid_for(std::size_t component, double widest) const {
    return combs_[component].value_or(population_.depths.distances().panels_within(
        widest, rate_model_.seen(population_, component).density->is_apparent()));
}

double Resolution::counted_level(const Lattice::Tile& tile) const {
    return static_cast<double>(tile.stars.size() + 1) / (tile.area * selection_);
}

/// The least density r^3 of the smooth components, at a block of stars from all over the sky.
double Resolution::lowest_smooth_level() const {
    const std::vector<CountedStar>& stars = population_.stars;
    if (stars.empty()) {
        return std::numeric_limits<double>::infinity();
    }
    kernels::TileLines lines{};
    LineValues r{};
    LineValues ln_r{};
    for (std::size_t line = 0; line < LineValues::size; ++line) {
        const CountedStar& star = stars[line * stars.size() / LineValues::size];
        lines.set(line, star.direction);
        ln_r.at[line] = population_.luminosity_function.ln_distance_at(star.magnitude);
        r.at[line] = std::exp(ln_r.at[line]);
    }
    LineValues total{};
    for (std::size_t component = 0; component < rate_model_.components(); ++component) {
        if (const auto& density = rate_model_.seen(population_, component).density;
            density && !density->has_peak()) {
            LineValues own;
            density->at_points(path_, lines, {{&r, 1}, {&ln_r, 1}}, &own);
            add_scaled(total, 1, own);
        }
    }
    return std::fmax(std::ranges::min(total.at), 0);
}

std::optional<Resolution::Integrand> Resolution::integrand(std::size_t component, const Cone& cone,
                                                           bool whole_lines) const {
    // A level of this much, all over the sky, holds the share `common_error_` of the stars.
    const double level = counted_level(population_.lattice->root());
    std::optional<FeatureScale> scale = rate_model_.feature_scale(
        population_, component,
        {cone, population_.depths.reach(), std::log(common_error_ * level), blur_, whole_lines,
         lent_blur(component)});
    if (!scale) {
        return {};
    }
    if (scale->cusp) {
        // The lines must follow the rings' share, even if the centre is a little out of reach.
        const double gap = length(cone.middle - about_centre_.pole) - cone.radius;
        scale->angle = std::max(std::min(scale->angle, gap), cusp_angle / 4);
    }
    // The peak may lie outside the fields, and be so high that its far tail holds many stars.
    const double tail = scale->gap * scale->gap / 4;
    const double contrast =
        scale->log_peak ? std::exp(std::min(tail, *scale->log_peak - std::log(level) - tail)) : 1;
    return {{*scale, std::min(1e-2, common_error_ / contrast)}};
}

bool Resolution::tile_resolves(const Lattice::Tile& tile, const Integrand& integrand) const {
    const double whole = radians(tile.longitude.width()) * (std::sin(radians(tile.latitude.max)) -
                                                            std::sin(radians(tile.latitude.min)));
    const double share = integrand.scale.log_peak
                             ? integral_share + ragged_share * std::abs(1 - tile.area / whole)
                             : smooth_share;
    return demand_.tiles && std::max(tile.length, tile.height) <= widest_integral_tile &&
           fits(tile, population_.lattice->across(), integrand.scale.angle,
                integrand.error / share) &&
           samples_resolve(population_.sampling, integrand);
}

bool Resolution::samples_resolve(const Sampling& sampling, const Integrand& integrand) {
    // Four samples share three spacings.
    return !integrand.scale.kink_on_plane &&
           3 * sampling.spacing <=
               integrand.scale.angle *
                   std::clamp(2 * eighth_root(integrand.error / 1e-5), 1.5, 3.5);
}

void Resolution::add_runs(std::size_t component, const Integrand& integrand, const Cone& cone,
                          std::vector<DistanceRun>& runs) const {
    const DistanceGrids& grids = population_.depths.distances();
    const FeatureScale& scale = integrand.scale;
    const double sigmas = integrated_sigmas(integrand.error) * (scale.log_peak ? 1 : smooth_reach);
    if (!scale.cusp && !scale.uneven) {
        runs.push_back(grids.run_over(grid_for(component, sigmas * scale.depth), scale.distances));
        require_affordable(rate_model_, component, runs.back().count * LineValues::size);
        return;
    }
    // The panels shrink as they approach the cusp or the axis.
    const std::size_t first_run = runs.size();
    const auto add = [&](const auto& self, DistanceRun panel) -> void {
        const Interval span = grids.span_of(panel);
        const auto own = rate_model_.feature_scale(
            population_, component, {cone, {std::exp(span.min), std::exp(span.max)}});
        if (own && span.width() > sigmas * own->depth &&
            panel.grid.step < DistanceGrids::last_step) {
            panel.grid.step += 2;
            self(self, {panel.grid, 2 * panel.first, panel.count});
            self(self, {panel.grid, 2 * panel.first + panel.count, panel.count});
        } else if (runs.size() > first_run && runs.back().grid == panel.grid) {
            runs.back().count += panel.count;
        } else {
            runs.push_back(panel);
        }
    };
    for (std::uint64_t first = 0; first < grids.size({}); first += DistanceGrids::order) {
        add(add, {{}, first, DistanceGrids::order});
    }
}

double Resolution::background_in(const Lattice::Tile& tile) const {
    // A stream's own stars must not pass for the background that it stands on.
    return std::min(background_, faint_share * counted_level(tile));
}

std::size_t Resolution::least_magnitude_level() const {
    // The turnoff's luminosity function widens quickly at 12 kpc.
    const double widest = 1.2 * std::sqrt(std::sqrt(star_error_ / 2.5e-4));
    return population_.sky.tracer().turnoff
               ? std::min<std::size_t>(level_for(widest, population_.depths.magnitudes(0).width()),
                                       2)
               : 0;
}

/// The relative error with which the luminosity function's nodes sum a Gaussian of that depth.
double Resolution::ripple_of(double depth) const {
    const double phase =
        std::numbers::pi * depth / (population_.luminosity_function.node_spacing() + 1e-30);
    return 2 * std::exp(-2 * phase * phase);
}

std::optional<Resolution::LatticeNeed> Resolution::lattice_need(std::size_t component,
                                                                const Lattice::Tile& tile,
                                                                const Cone& cone,
                                                                double background) const {
    const Depths& depths = population_.depths;
    const LuminosityFunction& spread = population_.luminosity_function;
    const std::optional<FeatureScale> scale = rate_model_.feature_scale(
        population_, component,
        {cone, depths.reach(),
         std::log(background * std::min(most_left_out, left_out_share * star_error_)), blur_, false,
         lent_blur(component)});
    if (!scale) {
        return {};
    }
    const double depth = scale->depth;
    const double blur = rate_model_.seen(population_, component).density->is_apparent() ? 0 : blur_;
    const double blurred = std::sqrt(depth * depth + blur * blur) + 1e-30;
    double contrast = 1;
    double sharpness = 1;
    double step = 0;
    if (scale->log_peak) {
        const double log_height = *scale->log_peak + std::log(depth / blurred / background);
        contrast = contrast_of(*scale, log_height);
        step = cut_off_ * std::exp(log_height - scale->gap * scale->gap / 2);
        // ln(background + a strong component) bends at its edges, more sharply than the component.
        sharpness = std::sqrt(1 + std::clamp(log_height, 0.0, 12 + scale->gap * scale->gap / 2));
    }
    const double error = star_error_ / contrast;
    const auto widest_for = [&](double sigma, double share) {
        return sigma / sharpness * interpolated_sigmas(Depths::order, error / share);
    };
    double widest = widest_for(blurred, magnitude_share);
    if (!spread.gaussian_sigma() && step_share * step > star_error_) {
        widest = std::min(widest, depths_about_a_step * depth);
    }
    const double top = depths.magnitudes(0).width() / magnitudes_per_e_fold;
    const std::size_t magnitude_level = level_for(widest, top);
    const double widest_in_distance = widest_for(depth * std::sqrt(sharpness), distance_share);
    const DistanceGrid grid = grid_for(component, widest_in_distance);
    const bool met =
        !scale->kink_on_plane && magnitude_level < Depths::magnitude_levels &&
        DistanceGrids::table_of(grid) &&
        (combs_[component] || widest_in_distance >= narrowest_lattice_panel) &&
        fits(tile, population_.lattice->across(), scale->angle / sharpness, error / sky_share) &&
        (demand_.discrete_spread || ripple_of(depth) < error) &&
        (!demand_.integral || samples_resolve(population_.sampling, {*scale, error}));
    return {{met, magnitude_level, depths.distances().run_over(grid, scale->distances)}};
}

double Resolution::log_negligible_to_a_star() const {
    return std::log(background_ * left_out_share * std::min(star_error_, 30 * common_error_));
}

bool Resolution::reach_stars(kernels::IndexRange components, const Cone& cone) const {
    const SkyCone sky_cone{
        cone, population_.spreads.empty() ? population_.depths.reach() : Interval{1e-6, 1e6},
        log_negligible_to_a_star(), blur_};
    for (std::size_t component = components.first; component < components.end; ++component) {
        if (rate_model_.feature_scale(population_, component, sky_cone)) {
            return true;
        }
    }
    return false;
}

void Resolution::add_star_rules(std::span<const CountedStar> stars, std::vector<StarRule>& rules,
                                std::optional<kernels::IndexRange> components) const {
    const LuminosityFunction& spread = population_.star_spread();
    double stretch = population_.spreads.empty() ? 1 : 0;
    for (std::size_t at = 0; !population_.spreads.empty() && at < stars.size(); ++at) {
        stretch = std::max<double>(stretch, population_.spreads[stars[at].place]);
    }
    const auto [brightest, faintest] = std::ranges::minmax(stars, {}, &CountedStar::magnitude);
    const SkyCone sky_cone{
        cone_about(stars, &CountedStar::direction),
        {std::exp(spread.ln_distance_at(brightest.magnitude) - stretch * spread.reach() - 1e-6),
         std::exp(spread.ln_distance_at(faintest.magnitude) + stretch * spread.reach() + 1e-6)},
        log_negligible_to_a_star(),
        blur_};
    const auto [first, end] = components.value_or(kernels::IndexRange{0, rate_model_.components()});
    for (std::size_t component = first; component < end; ++component) {
        if (const auto scale = rate_model_.feature_scale(population_, component, sky_cone)) {
            StarRule& rule = rules.emplace_back(star_rule(component, *scale, stretch));
            // With room for the component's drift.
            rule.nearest = static_cast<float>(std::log(scale->distances.min) - 2 * scale->depth);
            rule.farthest = static_cast<float>(std::log(scale->distances.max) + 2 * scale->depth);
            rule.fine = is_fine(*scale);
        }
    }
}

StarRule Resolution::star_rule(std::size_t component, const FeatureScale& scale,
                               double stretch) const {
    using Nodes = StarRule::Nodes;
    const auto rule = [&](Nodes nodes, std::size_t near, std::size_t far = 0, double sigmas = 0) {
        return StarRule{static_cast<std::uint16_t>(component),
                        nodes,
                        static_cast<std::uint8_t>(sigmas),
                        {static_cast<std::uint16_t>(near), static_cast<std::uint16_t>(far)}};
    };
    const LuminosityFunction& spread = population_.star_spread();
    const SeenDensity& density = *rate_model_.seen(population_, component).density;
    if (spread.reach() == 0 || density.is_apparent()) {
        return rule(Nodes::apparent, 1);
    }
    const double contrast =
        scale.log_peak ? contrast_of(scale, *scale.log_peak - std::log(background_)) : 1;
    const double error = std::min(0.03, star_error_ / contrast);
    // A rule that follows the component errs alike for all its stars.
    const double bias = std::min(error, 30 * common_error_ / contrast);
    const bool gaussian = spread.gaussian_sigma().has_value();
    const double sigma =
        stretch * spread.rule_sigma().value_or(spread.width() / magnitudes_per_e_fold);
    const double reach = stretch * spread.reach();
    const double depth = scale.depth;
    // A tabulated function has many segments, which share the nodes.
    const auto shared_over = [&](double span, StarRule made) {
        made.span = spread.is_tabulated() ? static_cast<float>(span) : 0;
        return made;
    };

    if (density.core() ? depth < 2.5 * sigma : scale.cusp && depth < 1.25 * sigma) {
        return rule(Nodes::sides_by_cusp, 0);
    }
    if (gaussian && density.gaussian_depth()) {
        // The product is a Gaussian, and its derivatives are quadratics times that.
        return rule(Nodes::hermite_on_peak, 2);
    }
    // In ln r, a Gaussian in r is skewed in proportion to its width.
    const double skew = 1.5 * std::min(std::max(depth, scale.greatest_depth), sigma);
    if (gaussian && density.has_peak() && depth < 3 * sigma && skew < 0.15) {
        // Its derivatives take two more nodes than its value.
        const double order = std::log(bias) / std::log(skew);
        return rule(Nodes::hermite_on_peak,
                    std::clamp<std::size_t>(std::lround(order + 2.5), 3, most_hermite_nodes));
    }
    if (spread.rule_sigma() && sigma < 0.7 * depth) {
        // With n nodes the error is at most (sigma^2 / (2 depth^2))^n, and mostly a tenth of that.
        const double order =
            std::log(10 * error) / std::log(std::pow(sigma / depth, 2) / 2 + 1e-30);
        return rule(Nodes::hermite,
                    std::clamp<std::size_t>(std::lround(order + 0.5),
                                            hermite_order_for_volume(sigma, 3 * common_error_),
                                            most_hermite_nodes));
    }
    if (density.has_peak()) {
        const double sigmas = std::ceil(std::sqrt(-2 * std::log(bias)) + 0.7);
        if (demand_.discrete_spread && ripple_of(depth) > error) {
            return rule(Nodes::tracers_on_peak, 0, 0, sigmas);
        }
        if (2 * sigmas * depth < reach) {
            const std::size_t order = legendre_order(2 * sigmas, bias / 10);
            return shared_over(2 * sigmas * depth,
                               rule(Nodes::sides_on_peak, order, order, sigmas));
        }
    }
    const auto order_for = [&](double falloff) {
        return std::max<std::size_t>(
            3,
            legendre_order(spread.reach() * std::sqrt(2 * falloff + std::pow(stretch / depth, 2)),
                           error / 2));
    };
    return shared_over(reach, rule(Nodes::sides, order_for(nearest_shape_.near_falloff),
                                   order_for(nearest_shape_.far_falloff)));
}

void require_affordable(const RateModel& rate_model, std::size_t component, std::uint64_t points) {
    // A gradient of so many takes about a second.
    constexpr std::uint64_t most_points = 100'000'000;
    if (points > most_points) {
        throw Unresolved(
            fmt::format("{} is so thin for its size that its integral needs over {} points",
                        rate_model.model.components[component].name, most_points));
    }
}

}  // namespace mws::survey
