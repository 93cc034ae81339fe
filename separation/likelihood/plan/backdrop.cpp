// A plan for a search's trial, which costs only what the trial's components touch.
#include <algorithm>

#include "separation/likelihood/plan/resolution.hpp"
#include "separation/likelihood/sums/star_pass.hpp"

namespace mws::survey {
namespace {

/// Few stars are touched, so their errors add up to far less than this.
constexpr Demand trial_demand{.nats = 10, .integral = false, .shortcuts = false};

class TrialPlanner {
public:
    TrialPlanner(const RateModel& rate_model, Backdrop& backdrop, const kernels::CpuBackend& cpu,
                 TracerPlan& plan)
        : resolution_(rate_model, *plan.population, trial_demand, cpu.path()),
          workspace_(rate_model, *plan.population, cpu.path()),
          pass_(workspace_),
          backdrop_(backdrop),
          moving_{backdrop.components, rate_model.components()},
          cpu_(cpu),
          plan_(plan) {}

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
                plan_.backdrops.push_back(backdrop_at(plan_.stars_of(block)));
            }
        }
    }

private:
    const LineValues& backdrop_at(std::span<const CountedStar> stars) {
        const auto [found, fresh] = backdrop_.seen.try_emplace(stars.data());
        if (fresh) {
            std::vector<StarRule> rules;
            resolution_.add_star_rules(stars, rules, {{0, moving_.first}});
            pass_.look(stars, rules, false);
            found->second = pass_.total();
        }
        return found->second;
    }

    Resolution resolution_;
    Workspace workspace_;
    StarPass pass_;
    Backdrop& backdrop_;
    kernels::IndexRange moving_;
    const kernels::CpuBackend& cpu_;
    TracerPlan& plan_;
};

}  // namespace

Plan::Plan(const RateModel& rate_model, Backdrop& backdrop, kernels::CpuBackend& cpu)
    : demand(trial_demand), neighbourhood(rate_model.model), finest(rate_model.finest) {
    const std::lock_guard lock(backdrop.mutex);
    for (const Population& population : rate_model.catalogue.populations()) {
        TracerPlan& plan = tracers.emplace_back(TracerPlan{&population});
        std::make_unique<TrialPlanner>(rate_model, backdrop, cpu, plan)
            ->add(population.lattice->root());
        plan.add_tasks();
    }
}

}  // namespace mws::survey
