#include "separation/likelihood/sums/star_steps.hpp"

#include <algorithm>

#include "separation/likelihood/steps/lowered.hpp"

namespace mws::survey {

const std::vector<Beam>& StarSteps::look(std::span<const CountedStar> stars,
                                         std::span<const StarRule> rules) {
    nodes_.turn_to(stars);
    found_.clear();
    for (const StarRule& rule : rules) {
        beams_.look(found_.emplace_back(nodes_.beam_for(rule)));
    }
    return found_;
}

RowSpan StarSteps::take_logs(const LineValues& weights, const LineValues* backdrop,
                             std::uint32_t tally) {
    static const kernels::Formula formula =
        formula_of([](kernels::Tape& tape) -> kernels::Tape::Results {
            const Symbol seen = tape.line(0) + tape.line(1);
            const Symbol weight = tape.line(3);
            // One that is negative or not finite must spoil the sum.
            const Symbol spoiler = sqrt(seen) - sqrt(seen);
            return {{{weight / seen, 4}}, {{0, weight * log(seen / tape.line(2)) + spoiler}}};
        });
    kernels::Routine& routine = beams_.routine;
    std::vector<Term> terms;
    terms.reserve(found_.size());
    for (const Beam& beam : found_) {
        terms.push_back({beam.sum});
    }
    const RowSpan base =
        backdrop != nullptr ? routine.constant({backdrop, 1}) : routine.number(least_seen);
    const RowSpan influence = routine.scratch(1);
    routine.apply(formula, 0,
                  {routine.sum(1, terms), base, backdrop != nullptr ? base : beams_.one,
                   routine.constant({&weights, 1}), influence},
                  {.tally = tally});
    return influence;
}

void StarSteps::add(std::span<const CountedStar> stars, std::span<const StarRule> rules,
                    const LineValues* backdrop, Wanted wanted) {
    look(stars, rules);
    const RowSpan influence =
        take_logs(weights_of(beams_.population, stars), backdrop, Layout::logs);
    for (const Beam& beam : found_) {
        if (wanted == Wanted::gradient) {
            beams_.pull(beam, influence, beams_.zero);
        } else if (wanted == Wanted::members) {
            beams_.sum_of_products(1, influence, beam.sum, beams_.one,
                                   beams_.entry(beam.component).members);
        }
    }
}

LineValues weights_of(const Population& population, std::span<const CountedStar> stars) {
    LineValues weights{};
    for (std::size_t line = 0; const CountedStar& star : stars) {
        weights.at[line++] = population.weight_of(star);
    }
    return weights;
}

Precision precision_for(std::span<const StarRule> rules, Precision wanted) {
    return std::ranges::any_of(rules, &StarRule::fine) ? Precision::doubles : wanted;
}

void for_each_seen(const Resolution& resolution,
                   std::span<const std::span<const CountedStar>> blocks,
                   kernels::IndexRange components, const Hardware& hardware,
                   const std::function<void(std::size_t, std::size_t, const LineValues&)>& take) {
    constexpr std::size_t blocks_in_a_task = 64;
    const Layout layout(resolution.rate_model());
    const kernels::Arguments arguments = layout.arguments(resolution.rate_model());
    hardware.cpu.for_each(
        (blocks.size() + blocks_in_a_task - 1) / blocks_in_a_task, [&](std::size_t task) {
            const std::size_t first = task * blocks_in_a_task;
            const std::span own =
                blocks.subspan(first, std::min(blocks_in_a_task, blocks.size() - first));
            std::vector<StarRule> rules;
            std::vector<std::size_t> starts{0};
            for (const std::span stars : own) {
                resolution.add_star_rules(stars, rules, components);
                starts.push_back(rules.size());
            }
            const Lowered lowered(1, layout.totals(), hardware.cpu, [&](std::size_t) {
                Beams beams(resolution.rate_model(), layout, resolution.population(),
                            precision_for(rules, hardware.precision), false, hardware.cpu.path());
                StarSteps steps(beams, resolution.cores());
                for (std::size_t at = 0; at < own.size(); ++at) {
                    for (const Beam& beam : steps.look(
                             own[at],
                             std::span(rules).subspan(starts[at], starts[at + 1] - starts[at]))) {
                        const Term seen{beam.sum};
                        beams.routine.combine(kernels::Step::Kind::product, beams.routine.output(1),
                                              1, {&seen, 1});
                    }
                }
                return std::move(beams.routine);
            });
            const std::vector<LineValues> seen =
                std::move(lowered.run({&arguments, 1}, hardware)[0].rows);
            for (std::size_t at = 0; at < own.size(); ++at) {
                for (std::size_t rule = starts[at]; rule < starts[at + 1]; ++rule) {
                    take(first + at, rules[rule].component, seen[rule]);
                }
            }
        });
}

}  // namespace mws::survey
