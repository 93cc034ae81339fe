#include "separation/likelihood/sums/sums.hpp"

#include <algorithm>
#include <mutex>

#include "separation/likelihood/plan/resolution.hpp"
#include "separation/likelihood/sums/lattice_pass.hpp"
#include "separation/likelihood/sums/star_pass.hpp"

namespace mws::survey {
namespace {

class TaskRunner {
public:
    TaskRunner(const RateModel& rate_model, const Demand& demand, const Selections& selections,
               Wanted wanted, const kernels::CpuBackend& cpu)
        : wanted_(wanted),
          workspace_(rate_model, rate_model.catalogue.populations().front(), cpu.path()),
          integral_(workspace_, selections, wanted),
          lattice_(workspace_, integral_, demand, wanted, cpu),
          stars_(workspace_) {}

    void run(const TracerPlan& plan, const Task& task, Sums& sums) {
        workspace_.turn_to(*plan.population);
        if (task.branches.size() > 0) {
            lattice_.add(plan, task.branches.first, sums);
        }
        for (std::size_t at = task.integrals.first; at < task.integrals.end; ++at) {
            integral_.add(plan, plan.integrals[at], sums);
        }
        for (std::size_t at = task.tails.first; at < task.tails.end; ++at) {
            integral_.add(plan, plan.tails[at], sums);
        }
        for (std::size_t at = task.star_blocks.first; at < task.star_blocks.end; ++at) {
            const StarBlock& block = plan.star_blocks[at];
            stars_.look(plan.stars_of(block), plan.rules_of(block), wanted_ == Wanted::gradient,
                        plan.backdrops.empty() ? nullptr : &plan.backdrops[at]);
            stars_.add(wanted_, sums);
        }
        workspace_.drain(sums.derivatives);
    }

private:
    Wanted wanted_;
    Workspace workspace_;
    IntegralPass integral_;
    LatticePass lattice_;
    StarPass stars_;
};

void add_selection_terms(const RateModel& rate_model, Sums& sums) {
    for (std::size_t field = 0; field < rate_model.field_rows.size(); ++field) {
        const auto [log_sum, slopes] =
            rate_model.catalogue.detections()[field].star_term(rate_model.model.fields[field]);
        sums.log_likelihood += log_sum;
        for (std::size_t value = 0; !sums.derivatives.empty() && value < slopes.size(); ++value) {
            if (const std::optional<std::size_t> row = rate_model.field_rows[field][value]) {
                sums.derivatives[*row] += slopes[value];
            }
        }
    }
}

}  // namespace

Sums sums_of(const RateModel& rate_model, const Plan& plan, const Selections& selections,
             Wanted wanted, kernels::CpuBackend& cpu) {
    const std::size_t components = rate_model.components();
    Sums total{0, Vector(components), Vector(wanted == Wanted::members ? components : 0),
               Vector(wanted == Wanted::gradient ? rate_model.size : 0)};
    std::vector<std::pair<const TracerPlan*, const Task*>> tasks;
    for (const TracerPlan& tracer : plan.tracers) {
        for (const Task& task : tracer.tasks) {
            tasks.emplace_back(&tracer, &task);
        }
    }
    std::vector<Sums> parts(tasks.size(), total);
    // A runner's buffers are dear to set up, so a thread takes one that another task has left.
    std::vector<std::unique_ptr<TaskRunner>> idle;
    std::mutex mutex;
    cpu.for_each(tasks.size(), [&](std::size_t at) {
        std::unique_ptr<TaskRunner> runner;
        if (const std::lock_guard lock(mutex); !idle.empty()) {
            runner = std::move(idle.back());
            idle.pop_back();
        }
        if (!runner) {
            runner = std::make_unique<TaskRunner>(rate_model, plan.demand, selections, wanted, cpu);
        }
        runner->run(*tasks[at].first, *tasks[at].second, parts[at]);
        const std::lock_guard lock(mutex);
        idle.push_back(std::move(runner));
    });
    for (const Sums& part : parts) {
        total.log_likelihood += part.log_likelihood;
        for (const auto list : {&Sums::expected, &Sums::members, &Sums::derivatives}) {
            std::ranges::transform(total.*list, part.*list, (total.*list).begin(), std::plus{});
        }
    }
    if (plan.demand.stars) {
        add_selection_terms(rate_model, total);
    }
    return total;
}

Vector seen_at(const RateModel& rate_model, const Population& population, const Demand& demand,
               std::span<const CountedStar> stars, kernels::CpuBackend& cpu) {
    constexpr std::size_t stars_in_a_task = 64 * LineValues::size;
    const std::size_t components = rate_model.components();
    const Resolution resolution(rate_model, population, demand, cpu.path());
    Vector seen(stars.size() * components);
    cpu.for_each((stars.size() + stars_in_a_task - 1) / stars_in_a_task, [&](std::size_t run) {
        const auto workspace = std::make_unique<Workspace>(rate_model, population, cpu.path());
        StarPass pass(*workspace);
        std::vector<StarRule> rules;
        for (std::size_t first = run * stars_in_a_task;
             first < std::min(stars.size(), (run + 1) * stars_in_a_task);
             first += LineValues::size) {
            const auto block =
                stars.subspan(first, std::min(LineValues::size, stars.size() - first));
            rules.clear();
            resolution.add_star_rules(block, rules);
            pass.look(block, rules, false);
            for (std::size_t rule = 0; rule < rules.size(); ++rule) {
                for (std::size_t line = 0; line < block.size(); ++line) {
                    seen[(first + line) * components + rules[rule].component] =
                        pass.seen(rule).at[line];
                }
            }
        }
    });
    return seen;
}

}  // namespace mws::survey
