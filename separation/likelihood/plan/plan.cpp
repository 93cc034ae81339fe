// Walks down the tiles. Stars stand on a tile's nodes where that is cheaper than taking them one by
// one, and a component is evaluated in the largest tile that resolves it.
#include "separation/likelihood/plan/plan.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "separation/likelihood/plan/integral_planner.hpp"
#include "separation/likelihood/unresolved.hpp"

namespace mws::survey {
namespace {

/// The largest branch, in radians. Each of this size is a task.
constexpr double widest_branch = 0.35;
constexpr double widest_stripe_branch = 0.6;

class TracerPlanner {
public:
    TracerPlanner(const RateModel& rate_model, const Demand& demand, kernels::CpuBackend& cpu,
                  TracerPlan& plan)
        : resolution_(rate_model, *plan.population, demand, cpu.path()),
          lattice_(*plan.population->lattice),
          depths_(plan.population->depths),
          demand_(demand),
          cpu_(cpu),
          plan_(plan) {
        plan.cores = resolution_.cores();
        for (std::size_t component = 0; demand.integral && component < rate_model.components();
             ++component) {
            integrals_.emplace_back(resolution_, component, plan);
        }
    }

    void run() {
        std::vector<std::size_t> components(resolution_.rate_model().components());
        std::iota(components.begin(), components.end(), 0);
        if (demand_.component) {
            components = {*demand_.component};
        }
        if (!resolution_.allows_lattice() || !add_roots(lattice_.root(), components)) {
            leave_to_stars(lattice_.root(), components);
        }
        for (IntegralPlanner& integral : integrals_) {
            cpu_.pulse();
            integral.finish();
        }
        if (demand_.stars) {
            add_star_blocks();
        }
        plan_.add_tasks();
    }

private:
    using Components = std::span<const std::size_t>;

    /// What a branch has from those above it.
    struct Inherited {
        std::size_t components = 0;
        std::size_t magnitude_level = 0;
    };

    /// Takes the tile's stars one by one, and plans the integrals of those components over it.
    void leave_to_stars(const Lattice::Tile& tile, Components components) {
        direct_.push_back(tile.stars);
        for (const std::size_t component : integrals_.empty() ? Components{} : components) {
            cpu_.pulse();
            integrals_[component].add(tile);
        }
    }

    /// Calls `add` for both halves, and leaves one that declines to its stars. If both decline, it
    /// returns false and has planned nothing.
    bool add_halves(const Lattice::Tile& tile, Components components, const auto& add) {
        const std::array added{add(*tile.halves[0]), add(*tile.halves[1])};
        if (added[0] != added[1]) {
            leave_to_stars(*tile.halves[added[0] ? 1 : 0], components);
        }
        return added[0] || added[1];
    }

    /// Like add_branch, for a tile of any size.
    bool add_roots(const Lattice::Tile& tile, Components components) {
        const double widest =
            lattice_.across() < Lattice::along ? widest_stripe_branch : widest_branch;
        if (tile.is_leaf() || std::max(tile.length, tile.height) <= widest) {
            return add_branch(tile, components, {0, resolution_.least_magnitude_level()});
        }
        return add_halves(tile, components,
                          [&](const Lattice::Tile& half) { return add_roots(half, components); });
    }

    /// In points of a density: what the tile's stars cost one by one, and what its nodes cost.
    [[nodiscard]] double star_cost(const Lattice::Tile& tile, std::size_t components) const {
        return static_cast<double>(tile.stars.size() * components *
                                   points_of_a_star(*plan_.population));
    }
    [[nodiscard]] double node_cost(std::size_t magnitude_level, std::uint64_t rows) const {
        const auto magnitudes = static_cast<double>(depths_.magnitudes(magnitude_level).size());
        return static_cast<double>(Lattice::along * lattice_.across()) *
               (magnitudes + static_cast<double>(rows) * (1.5 + 0.02 * magnitudes));
    }

    /// Puts stars of the tile on the lattice, where `components` are yet to be evaluated. If that
    /// would not pay, it returns false and has planned nothing.
    bool add_branch(const Lattice::Tile& tile, Components components, Inherited inherited) {
        cpu_.pulse();
        if (star_cost(tile, inherited.components + components.size()) <
            node_cost(inherited.magnitude_level, 0)) {
            return false;
        }
        const double background = resolution_.background_in(tile);
        std::uint64_t rows = 0;
        const std::size_t first_part = plan_.lattice_parts.size();
        std::vector<std::size_t> waiting;
        for (const std::size_t component : components) {
            const Cone cone = integrals_.empty() ? tile.cone : integrals_[component].cone_of(tile);
            const auto need = resolution_.lattice_need(component, tile, cone, background);
            if (need && need->met) {
                plan_.lattice_parts.push_back({component, need->run});
                rows += need->run.count;
                inherited = {inherited.components + 1,
                             std::max(inherited.magnitude_level, need->magnitude_level)};
            } else if (need) {
                waiting.push_back(component);
            }
        }
        const kernels::IndexRange parts{first_part, plan_.lattice_parts.size()};
        // Parts on one grid are convolved together.
        std::ranges::stable_sort(std::span(plan_.lattice_parts).subspan(first_part), {},
                                 [](const LatticePart& part) { return part.run.grid; });

        // A tile that must be halved costs at least as much as three that need not.
        const bool pays = star_cost(tile, inherited.components + waiting.size()) >
                          (waiting.empty() ? 1 : 3) * node_cost(inherited.magnitude_level, rows);
        const std::size_t own = plan_.branches.size();
        plan_.branches.push_back({&tile, 0, parts, inherited.magnitude_level, background});
        const std::size_t direct_before = direct_.size();
        if (!pays || (!waiting.empty() &&
                      (tile.is_leaf() || !add_halves(tile, waiting, [&](const Lattice::Tile& half) {
                           return add_branch(half, waiting, inherited);
                       })))) {
            plan_.branches.resize(own);
            plan_.lattice_parts.resize(first_part);
            return false;
        }
        // Halves in which no component is evaluated would only cost time.
        if (plan_.lattice_parts.size() == parts.end && direct_.size() == direct_before) {
            plan_.branches.resize(own + 1);
        }
        plan_.branches[own].end = plan_.branches.size();
        for (std::size_t part = parts.first; !integrals_.empty() && part < parts.end; ++part) {
            integrals_[plan_.lattice_parts[part].component].skip(tile);
        }
        return true;
    }

    void add_star_blocks() {
        std::ranges::sort(direct_, {}, [](const kernels::IndexRange& range) {
            return std::pair{range.first, range.end};
        });
        std::vector<StarBlock>& blocks = plan_.star_blocks;
        std::size_t stars = 0;
        for (auto [first, end] : direct_) {
            stars += end - first;
            // A block that the tile before has left unfilled takes in this one's first stars.
            if (!blocks.empty() && blocks.back().stars.end == first) {
                first = blocks.back().stars.first;
                blocks.pop_back();
            }
            for (; first < end; first += LineValues::size) {
                blocks.push_back({{first, std::min(end, first + LineValues::size)}});
            }
        }
        if (static_cast<double>(stars) >
            demand_.most_direct * static_cast<double>(plan_.population->stars.size())) {
            throw Unresolved("too few of the stars can stand on the lattice");
        }
        constexpr std::size_t run_of_blocks = 256;
        std::vector<std::vector<StarRule>> runs((blocks.size() + run_of_blocks - 1) /
                                                run_of_blocks);
        cpu_.for_each(runs.size(), [&](std::size_t run) {
            for (std::size_t at = run * run_of_blocks;
                 at < std::min(blocks.size(), (run + 1) * run_of_blocks); ++at) {
                resolution_.add_star_rules(plan_.stars_of(blocks[at]), runs[run]);
                blocks[at].rules.end = runs[run].size();
            }
        });
        for (std::size_t at = 0, before = 0; at < blocks.size(); ++at) {
            if (at % run_of_blocks == 0) {
                before = plan_.star_rules.size();
                const std::vector<StarRule>& run = runs[at / run_of_blocks];
                plan_.star_rules.insert(plan_.star_rules.end(), run.begin(), run.end());
            }
            blocks[at].rules = {at == 0 ? 0 : blocks[at - 1].rules.end,
                                before + blocks[at].rules.end};
        }
    }

    Resolution resolution_;
    const Lattice& lattice_;
    const Depths& depths_;
    Demand demand_;
    kernels::CpuBackend& cpu_;
    TracerPlan& plan_;
    /// By component. It is empty if no integral is wanted.
    std::vector<IntegralPlanner> integrals_;
    /// The stars that are taken one by one.
    std::vector<kernels::IndexRange> direct_;
};

}  // namespace

Plan::Plan(const RateModel& rate_model, const Demand& wanted, kernels::CpuBackend& cpu)
    : demand(wanted), neighbourhood(rate_model.model), finest(rate_model.finest) {
    for (const Population& population : rate_model.catalogue.populations()) {
        TracerPlanner(rate_model, demand, cpu, tracers.emplace_back(TracerPlan{&population})).run();
    }
}

}  // namespace mws::survey
