// Deals a plan's lists out to tasks, all of them or those that one component enters.
#include <algorithm>
#include <utility>

#include "separation/likelihood/plan/plan.hpp"

namespace mws::survey {
namespace {

/// A task has at least so many points, unless there would be more tasks than the second number.
constexpr std::size_t least_task_points = 8'000;
constexpr std::size_t most_tasks = 256;

/// Cuts a list into tasks. `points` gives an item's cost.
void add_tasks_of(const auto& list, kernels::IndexRange Task::* range, const auto& points,
                  std::vector<Task>& tasks) {
    std::size_t total = 0;
    for (const auto& item : list) {
        total += points(item);
    }
    const std::size_t least = std::max(least_task_points, total / most_tasks);
    for (std::size_t end = 0; end < list.size();) {
        const std::size_t first = end;
        for (std::size_t sum = 0; end < list.size() && sum < least; ++end) {
            sum += points(list[end]);
        }
        tasks.emplace_back().*range = {first, end};
    }
}

/// Copies a branch and those within it, if the component is evaluated above, in or below them.
void copy_branches(const TracerPlan& whole, std::size_t at, std::size_t component, bool above,
                   std::vector<Branch>& copies) {
    const Branch& branch = whole.branches[at];
    for (std::size_t part = branch.parts.first; part < branch.parts.end; ++part) {
        above = above || whole.lattice_parts[part].component == component;
    }
    const std::size_t own = copies.size();
    copies.push_back(branch);
    for (std::size_t half = at + 1; half < branch.end; half = whole.branches[half].end) {
        copy_branches(whole, half, component, above, copies);
    }
    copies[own].end = copies.size();
    if (!above && copies.size() == own + 1) {
        copies.pop_back();
    }
}

TracerPlan terms_of(const TracerPlan& whole, std::size_t component) {
    TracerPlan own{.population = whole.population,
                   .lattice_parts = whole.lattice_parts,
                   .runs = whole.runs,
                   .star_rules = whole.star_rules,
                   .cores = whole.cores};
    for (std::size_t root = 0; root < whole.branches.size(); root = whole.branches[root].end) {
        copy_branches(whole, root, component, false, own.branches);
    }
    const auto is_own = [&](const auto& item) { return item.component == component; };
    std::ranges::copy_if(whole.integrals, std::back_inserter(own.integrals), is_own);
    std::ranges::copy_if(whole.tails, std::back_inserter(own.tails), is_own, &CuspTail::inner);
    std::ranges::copy_if(
        whole.star_blocks, std::back_inserter(own.star_blocks),
        [&](const StarBlock& block) { return std::ranges::any_of(whole.rules_of(block), is_own); });
    own.add_tasks();
    return own;
}

}  // namespace

void TracerPlan::add_tasks() {
    for (std::size_t root = 0; root < branches.size(); root = branches[root].end) {
        tasks.push_back({.branches = {root, branches[root].end}});
    }
    // The longest go first, so that threads end together.
    std::ranges::stable_sort(tasks, std::greater{},
                             [](const Task& task) { return task.branches.size(); });
    add_tasks_of(tails, &Task::tails, [](const CuspTail&) { return least_task_points; }, tasks);
    add_tasks_of(
        integrals, &Task::integrals,
        [&](const IntegralPart& part) { return rows_in(runs_of(part)) * LineValues::size; }, tasks);
    add_tasks_of(
        star_blocks, &Task::star_blocks,
        [&](const StarBlock& block) {
            return (block.rules.size() + 1) * LineValues::size * points_of_a_star(*population);
        },
        tasks);
}

Plan::Plan(std::shared_ptr<const Plan> all, std::size_t component)
    : demand(all->demand),
      neighbourhood(all->neighbourhood),
      finest(all->finest),
      whole(std::move(all)) {
    for (const TracerPlan& tracer : whole->tracers) {
        tracers.push_back(terms_of(tracer, component));
    }
}

}  // namespace mws::survey
