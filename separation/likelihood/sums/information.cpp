// The Fisher matrix from the stars' scores. For a Poisson process, the mean of Σ s s^T over the
// stars is ∫ (d rate)(d rate)^T / rate, so the matrix needs no integral, and is never indefinite.
#include <algorithm>
#include <cmath>
#include <map>

#include "separation/likelihood/steps/lowered.hpp"
#include "separation/likelihood/sums/star_steps.hpp"

namespace mws::survey {
namespace {

/// A task's scores stay in the cache, and so many tasks have their routines at once.
constexpr std::size_t scored_blocks_in_a_task = 32;
constexpr std::size_t scoring_tasks_at_once = 32;
/// A branch's stars are thinned to no fewer, since a small branch marks a thin component.
constexpr std::size_t fewest_of_a_branch = LineValues::size;
/// The error of a score hardly matters.
constexpr Demand score_demand{.nats = 30};

/// A block of stars, `stride` apart in the tracer's list, each of which stands for `weight` stars.
struct ScoredBlock {
    double first;
    double stride;
    std::size_t count;
    double weight;
};

/// Of the stars that are taken one by one, each component keeps about `wanted` blocks.
void add_star_blocks(const TracerPlan& plan, std::size_t components, double wanted,
                     std::vector<ScoredBlock>& blocks) {
    Vector counts(components);
    for (const StarRule& rule : plan.star_rules) {
        ++counts[rule.component];
    }
    double due = 0.5;
    for (const StarBlock& block : plan.star_blocks) {
        double fewest = static_cast<double>(plan.star_blocks.size());
        for (const StarRule& rule : plan.rules_of(block)) {
            fewest = std::min(fewest, counts[rule.component]);
        }
        const double chance = std::min(1.0, wanted / fewest);
        if (due += chance; due >= 1) {
            --due;
            blocks.push_back(
                {static_cast<double>(block.stars.first), 1, block.stars.size(), 1 / chance});
        }
    }
}

/// Of the stars on the lattice, about that share.
std::vector<ScoredBlock> lattice_blocks(const TracerPlan& plan, double share) {
    std::vector<ScoredBlock> blocks;
    for (std::size_t at = 0; at < plan.branches.size(); ++at) {
        if (plan.branches[at].end != at + 1) {
            continue;
        }
        const kernels::IndexRange stars = plan.branches[at].tile->stars;
        const auto wanted = static_cast<std::size_t>(share * static_cast<double>(stars.size()));
        const std::size_t count =
            std::min(stars.size(),
                     std::max(fewest_of_a_branch, wanted / LineValues::size * LineValues::size));
        const double stride = static_cast<double>(stars.size()) / static_cast<double>(count);
        for (std::size_t first = 0; first < count; first += LineValues::size) {
            blocks.push_back(
                {static_cast<double>(stars.first) + stride * (static_cast<double>(first) + 0.5),
                 stride, std::min(LineValues::size, count - first), stride});
        }
    }
    return blocks;
}

/// The routines give Σ s s^T for the totals of each pair of components, and the host takes those to
/// the vector. The fields' values stand as one more component.
class Scores {
public:
    explicit Scores(const Resolution& resolution)
        : resolution_(resolution), rate_model_(resolution.rate_model()), layout_(rate_model_) {
        for (const auto& rows : rate_model_.field_rows) {
            for (const std::optional<std::size_t>& row : rows) {
                if (row) {
                    field_rows_.push_back(*row);
                }
            }
        }
    }

    void add(std::span<const ScoredBlock> blocks, const Hardware& hardware) {
        std::vector<std::vector<Pair>> pairs((blocks.size() + scored_blocks_in_a_task - 1) /
                                             scored_blocks_in_a_task);
        Vector roundings(pairs.size());
        const Lowered lowered(pairs.size(), layout_.totals(), hardware.cpu, [&](std::size_t task) {
            const std::span rest = blocks.subspan(task * scored_blocks_in_a_task);
            kernels::Routine routine = lower(
                rest.first(std::min(rest.size(), scored_blocks_in_a_task)), hardware, pairs[task]);
            roundings[task] = routine.precision() == Precision::floats ? 3e-7 : 1e-15;
            return routine;
        });
        const kernels::Arguments arguments = layout_.arguments(rate_model_);
        const kernels::Outcome outcome = std::move(lowered.run({&arguments, 1}, hardware)[0]);
        const LineValues* next = outcome.rows.data();
        for (std::size_t task = 0; task < pairs.size(); ++task) {
            for (const Pair& pair : pairs[task]) {
                const std::size_t columns = size_of(pair.second);
                std::vector<Vector>& sums =
                    sums_.try_emplace(pair, size_of(pair.first), Vector(columns)).first->second;
                for (std::size_t row = 0; row < sums.size(); ++row) {
                    for (std::size_t at = 0; at < columns; ++at) {
                        // Where totals cancel, as for a round cloud's angles, their rounding could
                        // leave less than nothing. So the squares get as much again.
                        const bool square = pair.first == pair.second && at == row;
                        sums[row][at] += next[at / LineValues::size].at[at % LineValues::size] *
                                         (square ? 1 + roundings[task] : 1);
                    }
                    next += blocks_for(columns);
                }
            }
        }
    }

    void add_to(std::vector<Vector>& matrix) const {
        std::vector<std::vector<SeenComponent::Link>> links;
        while (links.size() <= rate_model_.components()) {
            links.push_back(links_of(links.size()));
        }
        for (const auto& [pair, sums] : sums_) {
            for (const auto [one, row, factor] : links[pair.first]) {
                for (const auto [other, column, other_factor] : links[pair.second]) {
                    const double sum = factor * other_factor * sums[one][other];
                    matrix[row][column] += sum;
                    matrix[column][row] += pair.first != pair.second ? sum : 0;
                }
            }
        }
    }

private:
    using Pair = std::pair<std::size_t, std::size_t>;

    [[nodiscard]] const SeenComponent& seen(std::size_t component) const {
        return rate_model_.seen(resolution_.population(), component);
    }
    [[nodiscard]] std::size_t size_of(std::size_t component) const {
        return component == rate_model_.components() ? field_rows_.size()
               : seen(component).density             ? seen(component).density->totals()
                                                     : 0;
    }

    /// From the component's totals, in place of its slots.
    [[nodiscard]] std::vector<SeenComponent::Link> links_of(std::size_t component) const {
        std::vector<SeenComponent::Link> links;
        for (std::size_t total = 0; total < size_of(component); ++total) {
            if (component == rate_model_.components()) {
                links.push_back({total, field_rows_[total], 1});
                continue;
            }
            Vector unit(size_of(component));
            unit[total] = 1;
            const Vector by_slot = seen(component).density->by_slot(unit);
            for (const auto [slot, row, factor] : seen(component).links) {
                if (by_slot[slot] != 0) {
                    links.push_back({total, row, factor * by_slot[slot]});
                }
            }
        }
        return links;
    }

    [[nodiscard]] std::vector<LineValues> field_scores(std::span<const CountedStar> stars,
                                                       const LineValues& roots) const {
        std::vector<LineValues> scores(field_rows_.size());
        for (std::size_t line = 0; const CountedStar& star : stars) {
            const ByFieldValue slopes =
                selection_slopes(rate_model_.model.fields[star.field], rate_model_.model.sun(),
                                 star.direction, star.magnitude);
            for (std::size_t value = 0; value < slopes.size(); ++value) {
                if (const std::optional<std::size_t> row =
                        rate_model_.field_rows[star.field][value]) {
                    scores[std::ranges::lower_bound(field_rows_, *row) - field_rows_.begin()]
                        .at[line] = roots.at[line] * slopes[value];
                }
            }
            ++line;
        }
        return scores;
    }

    /// It lists the pairs that the routine's output has.
    kernels::Routine lower(std::span<const ScoredBlock> blocks, const Hardware& hardware,
                           std::vector<Pair>& pairs) const {
        const Population& population = resolution_.population();
        std::vector<std::vector<CountedStar>> stars(blocks.size());
        std::vector<std::vector<StarRule>> rules(blocks.size());
        Precision precision = hardware.precision;
        for (std::size_t at = 0; at < blocks.size(); ++at) {
            for (std::size_t star = 0; star < blocks[at].count; ++star) {
                stars[at].push_back(population.stars[static_cast<std::size_t>(
                    blocks[at].first + blocks[at].stride * static_cast<double>(star))]);
            }
            resolution_.add_star_rules(stars[at], rules[at]);
            precision = precision_for(rules[at], precision);
        }
        Beams beams(rate_model_, layout_, population, precision, true, hardware.cpu.path());
        kernels::Routine& routine = beams.routine;
        StarSteps steps(beams, resolution_.cores());
        std::map<Pair, std::vector<Term>> products;
        for (std::size_t at = 0; at < blocks.size(); ++at) {
            const LineValues weights = weights_of(population, stars[at]);
            const LineValues roots = kernels::on_each_line(
                [&](auto line) { return std::sqrt(blocks[at].weight * weights.at[line]); });
            const std::vector<Beam>& found = steps.look(stars[at], rules[at]);
            const RowSpan factors = steps.take_logs(roots, nullptr, kernels::nowhere);
            std::vector<std::pair<std::size_t, RowSpan>> scores;
            for (const Beam& beam : found) {
                scores.emplace_back(beam.component, routine.scratch(size_of(beam.component)));
                beams.pull(beam, factors, beams.zero, scores.back().second);
            }
            if (!field_rows_.empty()) {
                scores.emplace_back(rate_model_.components(),
                                    routine.constant(field_scores(stars[at], roots)));
            }
            for (std::size_t one = 0; one < scores.size(); ++one) {
                for (std::size_t other = one; other < scores.size(); ++other) {
                    products[{scores[one].first, scores[other].first}].push_back(
                        {scores[other].second, scores[one].second, 0,
                         static_cast<std::uint32_t>(size_of(scores[one].first))});
                }
            }
        }
        for (const auto& [pair, terms] : products) {
            pairs.push_back(pair);
            const std::size_t width = blocks_for(size_of(pair.second));
            routine.combine(
                kernels::Step::Kind::dots,
                routine.output(size_of(pair.first) * width).with_stride(width * LineValues::size),
                size_of(pair.second), terms, size_of(pair.first));
        }
        return std::move(routine);
    }

    const Resolution& resolution_;
    const RateModel& rate_model_;
    Layout layout_;
    /// The rows of the vector that have the fields' values, ascending.
    std::vector<std::size_t> field_rows_;
    std::map<Pair, std::vector<Vector>> sums_;
};

}  // namespace

std::vector<Vector> information_of(const RateModel& rate_model, const Plan& plan, std::size_t stars,
                                   const Hardware& hardware) {
    const double share =
        static_cast<double>(stars) / static_cast<double>(rate_model.catalogue.kept().size());
    std::vector<Vector> total(rate_model.size, Vector(rate_model.size));
    Demand demand = score_demand;
    demand.discrete_spread = plan.demand.discrete_spread;
    for (const TracerPlan& tracer : plan.tracers) {
        const Resolution resolution(rate_model, *tracer.population, demand, hardware.cpu.path());
        std::vector<ScoredBlock> blocks = lattice_blocks(tracer, share);
        add_star_blocks(tracer, rate_model.components(),
                        static_cast<double>(stars) / LineValues::size, blocks);
        Scores scores(resolution);
        for (std::span rest(blocks); !rest.empty();) {
            const std::size_t count =
                std::min(rest.size(), scoring_tasks_at_once * scored_blocks_in_a_task);
            scores.add(rest.first(count), hardware);
            rest = rest.subspan(count);
        }
        scores.add_to(total);
    }
    for (std::size_t row = 0; row < total.size(); ++row) {
        for (std::size_t column = 0; column < row; ++column) {
            total[column][row] = total[row][column];
        }
    }
    return total;
}

}  // namespace mws::survey
