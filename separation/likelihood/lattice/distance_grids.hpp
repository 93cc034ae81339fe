// The nodes in ln r at which a component may be evaluated along a line of sight.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <span>

#include "common/gauss_rule.hpp"
#include "separation/likelihood/lattice/panels.hpp"

namespace mws::survey {

/// Nodes over all the distances that a tracer reaches.
struct DistanceGrid {
    enum class Type : std::uint8_t {
        /// Panels with eight Gauss nodes each. Two steps halve them.
        panels,
        /// Even steps, at each of which stands a Gaussian of the grid's blur. A component that is a
        /// Gaussian in ln r is a sum of those, whose heights are a narrower Gaussian. That takes a
        /// third of the nodes, and has no error at the edges of a selection.
        comb,
        /// Panels in apparent distance, which the luminosity function does not blur.
        apparent,
    };
    static constexpr std::size_t types = 3;

    Type type = Type::panels;
    /// Each step makes the nodes finer.
    std::uint8_t step = 0;

    auto operator<=>(const DistanceGrid&) const = default;
};

/// Consecutive nodes of a grid: whole panels, or an even number of a comb's.
struct DistanceRun {
    DistanceGrid grid;
    std::uint64_t first = 0;
    std::uint64_t count = 0;
};

class DistanceGrids {
public:
    static constexpr std::size_t order = 8;
    /// Grids of so many steps can be tabulated. Finer panels come in even steps only, up to the
    /// second number, where they are lost in the rounding of ln r.
    static constexpr std::uint8_t tabulated_steps = 22;
    static constexpr std::uint8_t tabulated_panel_steps = 13;
    static constexpr std::uint8_t last_step = 80;

    explicit DistanceGrids(Interval ln_reach);

    static constexpr std::size_t tables = DistanceGrid::types * tabulated_steps;
    /// A number below `tables` for each grid that can be tabulated.
    static std::optional<std::size_t> table_of(DistanceGrid grid);

    /// The coarsest whose panels are no wider than that, in ln r.
    [[nodiscard]] DistanceGrid panels_within(double width, bool apparent) const;
    /// The comb for a Gaussian of that sigma in ln r, unless it is thinner than all.
    static std::optional<DistanceGrid> comb_for(double sigma);
    /// It is 0 for panels.
    static double blur_of(DistanceGrid grid);

    [[nodiscard]] Interval ln_reach() const { return ln_reach_; }
    [[nodiscard]] std::uint64_t size(DistanceGrid grid) const;
    /// Of a panel, or between a comb's nodes.
    [[nodiscard]] double width(DistanceGrid grid) const;
    /// Writes the nodes' ln r.
    void write(const DistanceRun& run, double* ln_r) const;
    /// The range of ln r that a run covers, with the tails of a comb's Gaussians.
    [[nodiscard]] Interval span_of(const DistanceRun& run) const;
    /// The nodes for a density that is negligible outside those distances, in kpc.
    [[nodiscard]] DistanceRun run_over(DistanceGrid grid, Interval distances) const;

    /// Adds to `weights`, by node, so that Σ weight × the node's value gains `point.weight` times
    /// density r^3 at the ln r `point.position`.
    void spread(DistanceGrid grid, WeightedPoint point, std::span<double> weights) const;

private:
    [[nodiscard]] double start_of(DistanceGrid grid) const;

    Interval ln_reach_;
    std::uint64_t top_count_;
    /// One panel's nodes, on the interval from 0 to 1.
    Panels unit_{{0, 1}, 1, order};
};

}  // namespace mws::survey
