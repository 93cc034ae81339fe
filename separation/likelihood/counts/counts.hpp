// One tracer's observed and expected stars, in patches of sky and bins of magnitude.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "separation/likelihood/counts/binned_selection.hpp"
#include "separation/likelihood/counts/cells.hpp"
#include "separation/likelihood/plan/plan.hpp"

namespace mws::survey {

/// By bin, one patch's sums over its stars of 1, of their places along its two axes, and of their
/// Bins::offset. A function that is linear within each bin has the same four coefficients.
inline constexpr std::size_t sums_in_a_patch = 4;
using BinSums = std::array<LineValues, sums_in_a_patch>;
/// By patch.
using PatchSums = std::vector<BinSums>;

struct LoweredCounts;

/// The lines of sight for one component's counts. It holds as long as a Plan does.
struct CountPlan {
    /// Consecutive lines of one field in one patch, which is given by its place in `patches`.
    struct Group {
        kernels::IndexRange lines;
        std::size_t field;
        std::size_t place;
    };
    struct Block {
        kernels::TileLines directions;
        LineValues areas;
        /// Each line's place along its patch's axes.
        std::array<LineValues, 2> along;
        std::vector<Group> groups;
        std::vector<DistanceRun> runs;
        std::vector<Coverage> coverage;
        /// As Resolution::is_fine.
        bool fine;
    };

    /// Those that the component reaches.
    std::vector<std::size_t> patches;
    /// No two share a patch.
    std::vector<std::vector<Block>> tasks;
    /// Whether it has features that lie within a patch or a bin, which the counts hardly show.
    bool thin = false;
    /// Whether it has a cusp in the footprint. What lies within the innermost ring is left out.
    bool cusp = false;
    std::unique_ptr<Variants<LoweredCounts>> routines = std::make_unique<Variants<LoweredCounts>>();
};

/// Threads may use it at once.
class Counts {
public:
    /// By field. Those of other tracers, or outside the bins, are null.
    using Selections = std::vector<std::shared_ptr<const BinnedSelection>>;

    /// There are no more bins than a LineValues holds. `error` is the relative one of the counts.
    Counts(const Cells& cells, const Survey& survey, const Bins& bins, double error,
           kernels::CpuBackend& cpu);

    [[nodiscard]] const Cells& cells() const { return cells_; }
    [[nodiscard]] const Bins& bins() const { return bins_; }
    /// A star counts with its weight.
    [[nodiscard]] const PatchSums& stars() const { return stars_; }
    /// Those of all components, or of one.
    [[nodiscard]] PatchSums expected(const RateModel& rate_model, const Hardware& hardware,
                                     std::optional<std::size_t> only = {}) const;

    // These two throw Unresolved.
    [[nodiscard]] CountPlan plan(const RateModel& rate_model, std::size_t component,
                                 kernels::CpuBackend& cpu) const;
    [[nodiscard]] Selections selections(const Survey& model) const;

private:
    const Cells& cells_;
    Bins bins_;
    double error_;
    PatchSums stars_;
    FieldSelections nodes_;
    Selections usual_;
    std::vector<Profile> profiles_;
};

/// The component's counts in the plan's patches.
PatchSums counts_of(const RateModel& rate_model, const Population& population,
                    std::size_t component, const CountPlan& plan,
                    const Counts::Selections& selections, const Hardware& hardware);
/// The same for a batch of at least one vector.
std::vector<PatchSums> counts_of(std::span<const RateModel* const> models,
                                 const Population& population, std::size_t component,
                                 const CountPlan& plan,
                                 std::span<const Counts::Selections> selections,
                                 const Hardware& hardware);
/// Adds those to the counts of all patches.
void add_counts(const CountPlan& plan, const PatchSums& own, PatchSums& all);
/// Adds the derivatives of Σ influence × count to `derivatives`. `influence` is by patch. With
/// `only_free` it may leave out the fields' fixed values.
void add_count_derivatives(const RateModel& rate_model, const Population& population,
                           std::size_t component, const CountPlan& plan,
                           const Counts::Selections& selections, const PatchSums& influence,
                           bool only_free, std::span<double> derivatives, const Hardware& hardware);

}  // namespace mws::survey
