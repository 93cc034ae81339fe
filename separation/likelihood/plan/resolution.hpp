// Turns an allowed error in ln L into numbers of nodes. Each component is taken for the Gaussian of
// its FeatureScale, whose errors are known. bench/survey_cost measures the outcome.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "separation/likelihood/plan/plan.hpp"

namespace mws::survey {

/// The order of the Gauss-Legendre rule that integrates a Gaussian over so many of its sigmas, with
/// that error relative to its peak.
std::size_t legendre_order(double sigmas, double error);

/// Within this angle of the Galaxy's centre, in radians, a cusp is integrated in rings.
inline constexpr double cusp_angle = 1e-3;

/// Throws Unresolved if the component's integral would take too many points.
void require_affordable(const RateModel& rate_model, std::size_t component, std::uint64_t points);

/// For one tracer and one vector. Its arguments must outlive it.
class Resolution {
public:
    Resolution(const RateModel& rate_model, const Population& population, const Demand& demand,
               const kernels::CpuPath& path);

    [[nodiscard]] const RateModel& rate_model() const { return rate_model_; }
    [[nodiscard]] const Population& population() const { return population_; }

    /// Axes whose pole is the direction of the Galaxy's centre.
    [[nodiscard]] const kernels::StripeFrame& about_centre() const { return about_centre_; }
    [[nodiscard]] const kernels::CpuPath& path() const { return path_; }

    /// Whether floats would be too coarse for it.
    [[nodiscard]] bool is_fine(const FeatureScale& scale) const;
    /// By component, its core or else the Galaxy's centre.
    [[nodiscard]] const std::vector<Core>& cores() const { return cores_; }

    // The integral.

    /// A component's scale in a cone, and the relative error that it may have there.
    struct Integrand {
        FeatureScale scale;
        double error;
    };
    /// With `whole_lines`, nothing but the sum over all magnitudes is wanted.
    [[nodiscard]] std::optional<Integrand> integrand(std::size_t component, const Cone& cone,
                                                     bool whole_lines = true) const;
    [[nodiscard]] bool tile_resolves(const Lattice::Tile& tile, const Integrand& integrand) const;
    [[nodiscard]] static bool samples_resolve(const Sampling& sampling, const Integrand& integrand);
    /// Adds the distances for lines of sight. Beside a cusp, `cone` holds those that are nearest to
    /// it.
    void add_runs(std::size_t component, const Integrand& integrand, const Cone& cone,
                  std::vector<DistanceRun>& runs) const;

    // The stars on the lattice.

    /// Whether the model has a background for the lattice to interpolate the logarithm of.
    [[nodiscard]] bool allows_lattice() const { return allows_lattice_; }
    /// An estimate of the least density r^3 that a component stands on in that tile.
    [[nodiscard]] double background_in(const Lattice::Tile& tile) const;
    /// The coarsest level of magnitudes that follows the luminosity function.
    [[nodiscard]] std::size_t least_magnitude_level() const;

    struct LatticeNeed {
        /// Whether the tile's lines, and some level of each kind, resolve the component.
        bool met;
        std::size_t magnitude_level;
        DistanceRun run;
    };
    /// Nothing if the component is negligible in the cone, which holds the tile.
    [[nodiscard]] std::optional<LatticeNeed> lattice_need(std::size_t component,
                                                          const Lattice::Tile& tile,
                                                          const Cone& cone,
                                                          double background) const;

    // The stars one by one.

    /// Adds a rule for each component that matters to a block of stars, of all or of those.
    void add_star_rules(std::span<const CountedStar> stars, std::vector<StarRule>& rules,
                        std::optional<kernels::IndexRange> components = {}) const;
    /// Whether one of those components may matter to a star in the cone.
    [[nodiscard]] bool reach_stars(kernels::IndexRange components, const Cone& cone) const;

private:
    [[nodiscard]] double log_negligible_to_a_star() const;
    [[nodiscard]] double counted_level(const Lattice::Tile& tile) const;
    [[nodiscard]] double lowest_smooth_level() const;
    [[nodiscard]] DistanceGrid grid_for(std::size_t component, double widest) const;
    [[nodiscard]] double lent_blur(std::size_t component) const;
    [[nodiscard]] double ripple_of(double depth) const;
    [[nodiscard]] StarRule star_rule(std::size_t component, const FeatureScale& scale,
                                     double stretch) const;

    const RateModel& rate_model_;
    const Population& population_;
    Demand demand_;
    const kernels::CpuPath& path_;
    kernels::StripeFrame about_centre_;
    /// By component, if it is a Gaussian in ln r.
    std::vector<std::optional<DistanceGrid>> combs_;
    std::vector<Core> cores_;
    /// The error allowed in one star's ln rate. The stars' errors have either sign.
    double star_error_;
    /// The relative error allowed where all stars, or the integral, err alike.
    double common_error_;
    /// The luminosity function's sigma in ln r.
    double blur_;
    /// The luminosity function where it is narrowest, and its greatest height at its cut-off.
    LuminosityFunction::Shape nearest_shape_{};
    double cut_off_ = 0;
    /// The mean over the sky of ∫ selection dm.
    double selection_ = 0;
    double background_;
    bool allows_lattice_;
};

}  // namespace mws::survey
