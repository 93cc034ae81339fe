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
    /// The fields of a block that share a selection.
    struct Group {
        const Selection* selection;
        /// With the calibrations.
        LineValues areas;
        /// Each line's integral, and its derivative by the faint limit.
        LineValues stars;
        LineValues by_limit;
        /// At the rows in the workspace.
        std::array<double, Workspace::rows> weights;
        std::array<double, Workspace::rows> slopes;
    };

    void add(const TracerPlan& plan, std::size_t component, std::span<const DistanceRun> runs,
             std::span<const Coverage> coverage, const LineValues* influence, double scale,
             Sums& sums);
    void form_groups(std::span<const Coverage> coverage, double scale);
    void add_field_derivatives(std::span<const Coverage> coverage, double scale, Sums& sums) const;

    Workspace& workspace_;
    const Selections& selections_;
    Wanted wanted_;
    std::vector<Group> groups_;
};

}  // namespace mws::survey
