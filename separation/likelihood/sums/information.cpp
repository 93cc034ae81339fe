// The Fisher matrix from the stars' scores. For a Poisson process, the mean of Σ s s^T over the
// stars is ∫ (d rate)(d rate)^T / rate, so the matrix needs no integral, and is never indefinite.
#include <algorithm>
#include <cmath>

#include "kernels/vectorised.hpp"
#include "separation/likelihood/plan/resolution.hpp"
#include "separation/likelihood/sums/star_pass.hpp"

namespace mws::survey {
namespace {

/// Each task has a matrix of its own, and all have at most about so many entries.
constexpr std::size_t most_entries = 1'000'000;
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

class ScoreSummer {
public:
    ScoreSummer(const Resolution& resolution, const kernels::CpuPath& path,
                std::vector<Vector>& sums)
        : resolution_(resolution),
          workspace_(resolution.rate_model(), resolution.population(), path),
          pass_(workspace_),
          sums_(sums),
          places_(sums.size()) {}

    /// Each pair of parameters goes to the lower triangle only.
    void add(const ScoredBlock& block) {
        const Population& population = resolution_.population();
        stars_.clear();
        for (std::size_t at = 0; at < block.count; ++at) {
            stars_.push_back(population.stars[static_cast<std::size_t>(
                block.first + block.stride * static_cast<double>(at))]);
        }
        rules_.clear();
        resolution_.add_star_rules(stars_, rules_);
        pass_.look(stars_, rules_, true);
        for (const std::size_t row : rows_) {
            places_[row].reset();
        }
        rows_.clear();
        scores_.clear();
        for (std::size_t rule = 0; rule < rules_.size(); ++rule) {
            const SeenComponent& seen = workspace_.seen(rules_[rule].component);
            slots_.assign(seen.slots, {});
            pass_.add_derivatives(rule, kernels::on_all_lines(1), slots_.data());
            for (const auto [slot, row, factor] : seen.links) {
                add_scaled(score_of(row), factor, slots_[slot]);
            }
        }
        add_field_scores();
        kernels::vectorised(workspace_.path, [&] {
            for (std::size_t one = 0; one < rows_.size(); ++one) {
                const LineValues score =
                    kernels::on_all_lines(block.weight) * pass_.weights() * scores_[one];
                for (std::size_t other = 0; other <= one; ++other) {
                    const auto [low, high] = std::minmax(rows_[one], rows_[other]);
                    sums_[high][low] += sum_of(score * scores_[other]);
                }
            }
        });
    }

private:
    LineValues& score_of(std::size_t row) {
        if (!places_[row]) {
            places_[row] = rows_.size();
            rows_.push_back(row);
            scores_.emplace_back();
        }
        return scores_[*places_[row]];
    }

    void add_field_scores() {
        const RateModel& rate_model = resolution_.rate_model();
        for (std::size_t line = 0; line < stars_.size(); ++line) {
            const CountedStar& star = stars_[line];
            const auto& rows = rate_model.field_rows[star.field];
            if (rows == std::decay_t<decltype(rows)>{}) {
                continue;
            }
            const ByFieldValue slopes =
                selection_slopes(rate_model.model.fields[star.field], rate_model.model.sun(),
                                 star.direction, star.magnitude);
            for (std::size_t value = 0; value < rows.size(); ++value) {
                if (const std::optional<std::size_t> row = rows[value]) {
                    score_of(*row).at[line] = slopes[value];
                }
            }
        }
    }

    const Resolution& resolution_;
    Workspace workspace_;
    StarPass pass_;
    std::vector<Vector>& sums_;
    std::vector<CountedStar> stars_;
    std::vector<StarRule> rules_;
    /// The parameters that the block's stars feel, and their scores.
    std::vector<std::size_t> rows_;
    std::vector<LineValues> scores_;
    /// By parameter, its place among those.
    std::vector<std::optional<std::size_t>> places_;
    std::vector<LineValues> slots_;
};

}  // namespace

std::vector<Vector> information_of(const RateModel& rate_model, const Plan& plan, std::size_t stars,
                                   kernels::CpuBackend& cpu) {
    const std::size_t size = rate_model.size;
    const double share =
        static_cast<double>(stars) / static_cast<double>(rate_model.catalogue.kept().size());
    std::vector<Vector> total(size, Vector(size));
    Demand demand = score_demand;
    demand.discrete_spread = plan.demand.discrete_spread;
    for (const TracerPlan& tracer : plan.tracers) {
        const Resolution resolution(rate_model, *tracer.population, demand, cpu.path());
        std::vector<ScoredBlock> blocks = lattice_blocks(tracer, share);
        add_star_blocks(tracer, rate_model.components(),
                        static_cast<double>(stars) / LineValues::size, blocks);
        std::vector<std::vector<Vector>> parts(std::min(
            blocks.size() / 64 + 1, std::clamp<std::size_t>(most_entries / (size * size), 4, 64)));
        cpu.for_each(parts.size(), [&](std::size_t task) {
            parts[task].assign(size, Vector(size));
            const auto summer = std::make_unique<ScoreSummer>(resolution, cpu.path(), parts[task]);
            for (std::size_t at = task; at < blocks.size(); at += parts.size()) {
                cpu.pulse();
                summer->add(blocks[at]);
            }
        });
        for (std::size_t one = 0; one < size; ++one) {
            for (std::size_t other = 0; other <= one; ++other) {
                for (const std::vector<Vector>& part : parts) {
                    total[one][other] += part[one][other];
                }
                total[other][one] = total[one][other];
            }
        }
    }
    return total;
}

}  // namespace mws::survey
