// The integral of one component's rate over a block of lines, with its derivatives.
#pragma once

#include "separation/likelihood/sums/sums.hpp"
#include "separation/likelihood/sums/workspace.hpp"

namespace mws::survey {

class IntegralPass {
public:
    IntegralPass(Workspace& workspace, const Selections& selections, Wanted wanted)
        : workspace_(workspace), selections_(selections), wanted_(wanted) {}

    /// Takes `scale` times the integral off ln L.
    void add(const TracerPlan& plan, const IntegralPart& part, Sums& sums, double scale = 1);
    /// The same for a part on the lattice, whose Sightlines are aimed. `influence` has d Σ ln rate
    /// / d (density r^3) at each of its points, so the stars' derivatives or memberships come with
    /// it.
    void add(const TracerPlan& plan, const LatticePart& part, std::span<const Coverage> coverage,
             const LineValues* influence, Sums& sums) {
        add(plan, part.component, {&part.run, 1}, coverage, influence, 1, sums);
    }
    void add(const TracerPlan& plan, const CuspTail& tail, Sums& sums);

private:
    /// The fields of a block that share a selection, or one patchy field.
    struct Group {
        const Selection* selection;
        const Exposure* exposure;
        /// With the calibrations. An exposure has the solid angles itself.
        LineValues areas;
        /// Each line's integral, by the selection's term.
        std::array<LineValues, Selection::terms> stars;
        /// By term, at the rows in the workspace. An exposure's are in `line_weights_`.
        std::array<std::array<double, Workspace::rows>, Selection::terms> weights;
    };
    using LineWeights = std::array<std::array<LineValues, Workspace::rows>, Selection::terms>;

    void add(const TracerPlan& plan, std::size_t component, std::span<const DistanceRun> runs,
             std::span<const Coverage> coverage, const LineValues* influence, double scale,
             Sums& sums);
    void form_groups(std::span<const Coverage> coverage, double scale);
    [[nodiscard]] bool wants(const Group& group, std::size_t term) const {
        return term == 0 || (wanted_ == Wanted::gradient && group.selection->has(term));
    }
    void weigh(const DistanceGrids& grids, const DistanceRun& run);
    /// Sets the workspace's weights to d ln L / d (density r^3).
    void set_influence(const LineValues* of_stars, std::size_t rows);
    void add_stars(std::size_t rows);
    void add_field_derivatives(std::span<const Coverage> coverage, double scale, Sums& sums) const;

    Workspace& workspace_;
    const Selections& selections_;
    Wanted wanted_;
    std::vector<Group> groups_;
    /// By group, once it has had an exposure.
    std::vector<std::unique_ptr<LineWeights>> line_weights_;
};

}  // namespace mws::survey
