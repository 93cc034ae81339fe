// A plan for a search's trial, which costs only what the trial's components touch.
#include <algorithm>

#include "separation/likelihood/sums/star_steps.hpp"

namespace mws::survey {
namespace {

/// Few stars are touched, so their errors add up to far less than this.
constexpr Demand trial_demand{.nats = 10, .integral = false, .shortcuts = false};

class TrialPlanner {
public:
    TrialPlanner(const RateModel& rate_model, Backdrop& backdrop, kernels::CpuBackend& cpu,
                 TracerPlan& plan)
        : resolution_(rate_model, *plan.population, trial_demand, cpu.path()),
          backdrop_(backdrop),
          moving_{backdrop.components, rate_model.components()},
          cpu_(cpu),
          plan_(plan) {
        plan.cores = resolution_.cores();
    }

    void add(const Lattice::Tile& tile) {
        if (tile.stars.size() == 0 || !resolution_.reach_stars(moving_, tile.cone)) {
            return;
        }
        if (!tile.is_leaf()) {
            cpu_.pulse();
            add(*tile.halves[0]);
            add(*tile.halves[1]);
            return;
        }
        for (std::size_t first = tile.stars.first; first < tile.stars.end;
             first += LineValues::size) {
            StarBlock block{{first, std::min(tile.stars.end, first + LineValues::size)},
                            {plan_.star_rules.size()}};
            resolution_.add_star_rules(plan_.stars_of(block), plan_.star_rules, moving_);
            block.rules.end = plan_.star_rules.size();
            if (block.rules.size() > 0) {
                plan_.star_blocks.push_back(block);
            }
        }
    }

    /// To be called once the plan has all its blocks.
    void add_backdrops() {
        std::vector<std::span<const CountedStar>> fresh;
        for (const StarBlock& block : plan_.star_blocks) {
            if (!backdrop_.seen.contains(plan_.stars_of(block).data())) {
                fresh.push_back(plan_.stars_of(block));
            }
        }
        std::vector<LineValues> seen(fresh.size(), kernels::on_all_lines(least_seen));
        for_each_seen(resolution_, fresh, {0, moving_.first}, {cpu_, Precision::floats},
                      [&](std::size_t block, std::size_t, const LineValues& own) {
                          add_scaled(seen[block], 1, own);
                      });
        for (std::size_t at = 0; at < fresh.size(); ++at) {
            backdrop_.seen[fresh[at].data()] = seen[at];
        }
        for (const StarBlock& block : plan_.star_blocks) {
            plan_.backdrops.push_back(backdrop_.seen.at(plan_.stars_of(block).data()));
        }
    }

private:
    Resolution resolution_;
    Backdrop& backdrop_;
    kernels::IndexRange moving_;
    kernels::CpuBackend& cpu_;
    TracerPlan& plan_;
};

}  // namespace

Plan::Plan(const RateModel& rate_model, Backdrop& backdrop, kernels::CpuBackend& cpu)
    : demand(trial_demand), neighbourhood(rate_model.model), finest(rate_model.finest) {
    const std::lock_guard lock(backdrop.mutex);
    for (const Population& population : rate_model.catalogue.populations()) {
        TracerPlan& plan = tracers.emplace_back(TracerPlan{&population});
        TrialPlanner planner(rate_model, backdrop, cpu, plan);
        planner.add(population.lattice->root());
        planner.add_backdrops();
        plan.add_tasks();
    }
}

}  // namespace mws::survey
