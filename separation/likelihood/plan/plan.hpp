// Which component is evaluated where. A plan is flat lists, which an evaluation only runs through.
// It holds for all vectors near its own, and ln L is smooth over those.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "separation/likelihood/rate_model.hpp"
#include "separation/likelihood/steps/lowered.hpp"
#include "separation/likelihood/unresolved.hpp"

namespace mws::survey {

/// What a plan is for.
struct Demand {
    /// The error to aim for in ln L.
    double nats = 0.3;
    /// Which of the two terms of ln L are wanted.
    bool stars = true;
    bool integral = true;
    /// Whether stars may stand on the lattice's nodes, and a track on a comb's.
    bool shortcuts = true;
    /// Whether the luminosity function is its nodes, as a workunit's is, and not what they stand
    /// for.
    bool discrete_spread = false;
    /// If a greater share of the stars would be taken one by one, the plan throws Unresolved.
    double most_direct = 1;
    /// Whether the integral may take the tiles' lines, or only lines of its own.
    bool tiles = true;
    /// The relative error of the integral, if it is not to follow from `nats`.
    std::optional<double> integral_error;
    /// The one component that is wanted, if not all are.
    std::optional<std::size_t> component;
};

/// So close to the exact sums that they can check other plans.
inline constexpr Demand direct_demand{.nats = 3e-3, .shortcuts = false};

/// A tile of the lattice. Its halves follow it in the list, and add their components to its own.
struct Branch {
    const Lattice::Tile* tile;
    /// Where the branches within it end. One without any has its stars on its nodes.
    std::size_t end;
    kernels::IndexRange parts;
    std::size_t magnitude_level;
    /// As Resolution::background_in.
    double background;
};

/// A component on the lines of a branch.
struct LatticePart {
    std::size_t component;
    DistanceRun run;
};

/// A component's integral over one block of lines.
struct IntegralPart {
    std::size_t component;
    const kernels::TileLines* lines;
    std::span<const Coverage> coverage;
    kernels::IndexRange runs;
    /// As Resolution::is_fine.
    bool fine;
};

/// Two rings about a cusp, `cusp_tail_step` apart in ln(angle), which give its stars per unit of
/// that. All that lies inside the first follows from them as a power law.
struct CuspTail {
    IntegralPart inner;
    IntegralPart outer;
};
inline constexpr double cusp_tail_step = 2;

/// How a component is averaged over the luminosity function, for a block of stars.
struct StarRule {
    enum class Nodes : std::uint8_t {
        hermite,          ///< the luminosity function's own Gauss rule
        hermite_on_peak,  ///< Gauss-Hermite, of its product with the component's DepthPeak
        sides,            ///< Gauss-Legendre, over each segment of the luminosity function
        sides_on_peak,    ///< the same, where each segment meets the DepthPeak
        tracers_on_peak,  ///< the luminosity function's own nodes, where they meet the DepthPeak
        apparent,         ///< the apparent distance alone
        sides_by_cusp,    ///< `sides`, drawn together where the line passes a cusp or a Core
    };

    std::uint16_t component;
    Nodes nodes;
    /// How many sigmas of the DepthPeak count.
    std::uint8_t sigmas = 0;
    /// The number of nodes, on the near side and on the far. Hermite's rules take the first.
    std::array<std::uint16_t, 2> orders{};
    /// If it is not 0, the first is for a range of this length, and a shorter segment takes fewer.
    float span = 0;
    /// In ln r, where the component may matter to the block.
    float nearest = 0;
    float farthest = 0;
    /// As Resolution::is_fine.
    bool fine = false;
};

/// Up to a block of stars, which are taken one by one.
struct StarBlock {
    kernels::IndexRange stars;
    kernels::IndexRange rules;
};

/// What one thread does at a time. Tasks do not depend on the number of threads, so nor do sums.
struct Task {
    kernels::IndexRange branches;
    kernels::IndexRange integrals;
    kernels::IndexRange tails;
    kernels::IndexRange star_blocks;
};

inline std::uint64_t rows_in(std::span<const DistanceRun> runs) {
    std::uint64_t rows = 0;
    for (const DistanceRun& run : runs) {
        rows += run.count;
    }
    return rows;
}

/// About how many points of a density a star costs, if it is taken by itself.
inline std::size_t points_of_a_star(const Population& population) {
    return population.luminosity_function.gaussian_sigma() ? 6 : 14;
}

struct TracerPlan {
    /// Lines that are no tile's.
    struct OwnLines {
        kernels::TileLines lines;
        std::vector<Coverage> coverage;
    };

    const Population* population;
    std::vector<Branch> branches;
    std::vector<LatticePart> lattice_parts;
    std::vector<IntegralPart> integrals;
    std::vector<CuspTail> tails;
    std::vector<DistanceRun> runs;
    std::deque<OwnLines> own_lines;
    std::vector<StarBlock> star_blocks;
    std::vector<StarRule> star_rules;
    /// As Resolution::cores.
    std::vector<Core> cores;
    /// In a plan against a Backdrop: by block, its `seen`.
    std::vector<LineValues> backdrops;
    std::vector<Task> tasks;

    /// To be called once the other lists are whole.
    void add_tasks();

    [[nodiscard]] std::span<const DistanceRun> runs_of(const IntegralPart& part) const {
        return std::span(runs).subspan(part.runs.first, part.runs.size());
    }
    [[nodiscard]] std::span<const CountedStar> stars_of(const StarBlock& block) const {
        return std::span(population->stars).subspan(block.stars.first, block.stars.size());
    }
    [[nodiscard]] std::span<const StarRule> rules_of(const StarBlock& block) const {
        return std::span(star_rules).subspan(block.rules.first, block.rules.size());
    }
};

/// The vectors near one that share its plan.
class Neighbourhood {
public:
    explicit Neighbourhood(const Survey& model);

    /// The model must have the same components.
    [[nodiscard]] bool holds(const Survey& model) const;
    /// How far each value may move.
    [[nodiscard]] const Vector& drifts() const { return drifts_; }

private:
    // By row of the vector.
    Vector values_;
    Vector drifts_;
};

/// The components of a model that stay as they are, while a search moves those after them.
struct Backdrop {
    explicit Backdrop(std::size_t own_components) : components(own_components) {}

    std::size_t components;
    std::mutex mutex;
    /// Their `seen` at the blocks that have been needed, by each block's first star.
    std::unordered_map<const CountedStar*, LineValues> seen;
};

class LoweredSums;

class Plan {
public:
    /// Throws Unresolved. The catalogue must outlive the plan.
    Plan(const RateModel& rate_model, const Demand& wanted, kernels::CpuBackend& cpu);
    /// Only the terms of ln L that the component enters. They give the differences between vectors
    /// that differ a little, and only in that component.
    Plan(std::shared_ptr<const Plan> all, std::size_t component);

    /// Only Σ ln(rate / the backdrop's rate), over the stars that the other components reach.
    Plan(const RateModel& rate_model, Backdrop& backdrop, kernels::CpuBackend& cpu);

    Demand demand;
    Neighbourhood neighbourhood;
    /// RateModel::finest, as it was planned for.
    Vector finest;
    std::deque<TracerPlan> tracers;
    /// The plan of which this one has some terms, or null.
    std::shared_ptr<const Plan> whole;
    std::unique_ptr<Variants<LoweredSums>> routines = std::make_unique<Variants<LoweredSums>>();
};

}  // namespace mws::survey
