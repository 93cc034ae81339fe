#include "separation/likelihood/sums/sums.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "separation/likelihood/steps/lowered.hpp"
#include "separation/likelihood/sums/lattice_steps.hpp"
#include "separation/likelihood/sums/star_steps.hpp"

namespace mws::survey {
namespace {

/// The routines of more blocks of stars than this would take too much memory to keep, so they are
/// made and run so many tasks at a time.
constexpr std::size_t most_kept_blocks = 20'000;
constexpr std::size_t tasks_at_once = 32;

struct TracerTask {
    const TracerPlan* plan;
    Task task;
};

void add_integral(Beams& beams, const TracerPlan& plan, const IntegralPart& part,
                  const Selections& selections, Wanted wanted) {
    IntegralSteps integral(beams, selections, part.coverage, wanted);
    Beams::Aim aim{*part.lines};
    const RowSpan lines = beams.lines_for(part.component, aim, plan.runs_of(part).front().grid);
    Beams::for_each_piece(plan.runs_of(part), [&](const DistanceRun& run) {
        const Beam beam = integral.look(part.component, lines, run);
        if (wanted == Wanted::gradient) {
            integral.pull(beam, run, beams.zero);
        }
    });
}

template <class Item>
std::span<const Item> part_of(const std::vector<Item>& list, kernels::IndexRange range) {
    return std::span(list).subspan(range.first, range.size());
}

Precision precision_for(const TracerTask& own, Precision wanted) {
    for (const StarBlock& block : part_of(own.plan->star_blocks, own.task.star_blocks)) {
        wanted = precision_for(own.plan->rules_of(block), wanted);
    }
    return std::ranges::any_of(part_of(own.plan->integrals, own.task.integrals),
                               &IntegralPart::fine)
               ? Precision::doubles
               : wanted;
}

void add_scaled(Sums& sums, double scale, const Sums& other) {
    sums.log_likelihood += scale * other.log_likelihood;
    for (const auto list : {&Sums::expected, &Sums::members, &Sums::derivatives}) {
        std::ranges::transform(sums.*list, other.*list, (sums.*list).begin(),
                               [&](double own, double more) { return own + scale * more; });
    }
}

/// Adds all that lies within the inner of two rings about a cusp.
void add_tail(std::size_t component, const Sums& inner, const Sums& outer, Sums& sums) {
    const double stars = inner.expected[component];
    if (stars < 1e-30) {
        return;
    }
    // The rings hold stars in proportion to angle^power, so all within the inner hold inner /
    // power. Rounding leaves the power of a slope of 3 a little off 0.
    const double power = std::log(outer.expected[component] / stars) / cusp_tail_step;
    if (!(power > 1e-4)) {
        sums.expected[component] = std::numeric_limits<double>::infinity();
        sums.log_likelihood = -std::numeric_limits<double>::infinity();
        return;
    }
    // These scales are its derivatives by the two rings, which also give the sum itself.
    const double by_power = 1 / (cusp_tail_step * power * power);
    add_scaled(sums, 1 / power + by_power, inner);
    add_scaled(sums, -by_power * stars / outer.expected[component], outer);
}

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

Sums no_sums(const RateModel& rate_model, Wanted wanted) {
    const std::size_t components = rate_model.components();
    return {0, Vector(components), Vector(wanted == Wanted::members ? components : 0),
            Vector(wanted == Wanted::gradient ? rate_model.size : 0)};
}

}  // namespace

/// Some tasks of a plan, ready to run.
class LoweredSums {
public:
    LoweredSums(const RateModel& rate_model, const Demand& demand,
                std::span<const TracerTask> tasks, Variant variant, kernels::CpuBackend& cpu)
        : layout_(rate_model), variant_(std::move(variant)) {
        const auto beams_for = [&](const TracerPlan& plan, Precision precision) {
            return Beams(rate_model, layout_, *plan.population, precision,
                         wanted() == Wanted::gradient, cpu.path());
        };
        Vector offsets(tasks.size());
        parts_.emplace_back(tasks.size(), layout_.totals(), cpu, [&](std::size_t at) {
            Beams beams = beams_for(*tasks[at].plan, precision_for(tasks[at], variant_.precision));
            offsets[at] = add_task(beams, *tasks[at].plan, tasks[at].task, demand);
            return std::move(beams.routine);
        });
        offset_ = std::accumulate(offsets.begin(), offsets.end(), 0.0);
        for (const TracerTask& own : tasks) {
            for (const CuspTail& tail : part_of(own.plan->tails, own.task.tails)) {
                tails_.push_back(tail.inner.component);
                for (const IntegralPart* const ring : {&tail.inner, &tail.outer}) {
                    parts_.emplace_back(1, layout_.totals(), cpu, [&](std::size_t) {
                        Beams beams = beams_for(*own.plan, Precision::doubles);
                        add_integral(beams, *own.plan, *ring, variant_.selections, wanted());
                        return std::move(beams.routine);
                    });
                }
            }
        }
    }

    void add(std::span<const RateModel* const> models, std::span<Sums> sums,
             const Hardware& hardware) const {
        std::vector<kernels::Arguments> batch;
        for (const RateModel* const rate_model : models) {
            batch.push_back(layout_.arguments(*rate_model));
        }
        std::vector<std::vector<kernels::Outcome>> outcomes;
        outcomes.reserve(parts_.size());
        for (const Lowered& part : parts_) {
            outcomes.push_back(part.run(batch, hardware));
        }
        for_each_vector(hardware.cpu, models.size(), [&](std::size_t at) {
            const auto part = [&](std::size_t number) {
                return sums_from(*models[at], outcomes[number][at].totals);
            };
            add_scaled(sums[at], 1, part(0));
            sums[at].log_likelihood += offset_;
            for (std::size_t tail = 0; tail < tails_.size(); ++tail) {
                add_tail(tails_[tail], part(1 + 2 * tail), part(2 + 2 * tail), sums[at]);
            }
        });
    }

private:
    [[nodiscard]] Wanted wanted() const { return static_cast<Wanted>(variant_.purpose); }

    /// Returns what the total lacks of Σ ln(seen).
    double add_task(Beams& beams, const TracerPlan& plan, const Task& task,
                    const Demand& demand) const {
        for (const IntegralPart& part : part_of(plan.integrals, task.integrals)) {
            add_integral(beams, plan, part, variant_.selections, wanted());
        }
        StarSteps stars(beams, plan.cores);
        for (std::size_t at = task.star_blocks.first; at < task.star_blocks.end; ++at) {
            const StarBlock& block = plan.star_blocks[at];
            stars.add(plan.stars_of(block), plan.rules_of(block),
                      plan.backdrops.empty() ? nullptr : &plan.backdrops[at], wanted());
        }
        return task.branches.size() == 0 ? 0
                                         : add_lattice_steps(beams, plan, task.branches.first,
                                                             variant_.selections, demand, wanted());
    }

    [[nodiscard]] Sums sums_from(const RateModel& rate_model,
                                 std::span<const double> totals) const {
        Sums sums = no_sums(rate_model, wanted());
        sums.log_likelihood = totals[Layout::logs];
        for (const Layout::Entry& entry : layout_.entries()) {
            sums.expected[entry.component] += totals[entry.expected];
            sums.log_likelihood -= totals[entry.expected];
            if (wanted() == Wanted::members) {
                sums.members[entry.component] += totals[entry.members];
            }
        }
        if (wanted() != Wanted::gradient) {
            return sums;
        }
        layout_.add_derivatives(rate_model, totals, sums.derivatives);
        for (std::size_t field = 0; field < rate_model.field_rows.size(); ++field) {
            for (std::size_t term = 0; term < Selection::terms; ++term) {
                if (const std::optional<std::size_t> row = rate_model.field_rows[field][term]) {
                    sums.derivatives[*row] -=
                        (term == 0 ? 1 : calibration_of(rate_model.model.fields[field])) *
                        totals[Layout::field_total(field, term)];
                }
            }
        }
        return sums;
    }

    Layout layout_;
    Variant variant_;
    /// The tasks, and then the two rings of each tail.
    std::deque<Lowered> parts_;
    /// Their components.
    std::vector<std::size_t> tails_;
    double offset_ = 0;
};

std::vector<Sums> sums_of(std::span<const RateModel* const> models, const Plan& plan,
                          std::span<const Selections> selections, Wanted wanted,
                          const Hardware& hardware) {
    std::vector<TracerTask> tasks;
    std::size_t blocks = 0;
    for (const TracerPlan& tracer : plan.tracers) {
        blocks += tracer.star_blocks.size();
        for (const Task& task : tracer.tasks) {
            tasks.push_back({&tracer, task});
        }
    }
    std::vector<Sums> sums(models.size(), no_sums(*models.front(), wanted));
    std::vector<Variant> variants;
    for (const Selections& own : selections) {
        variants.push_back({static_cast<std::size_t>(wanted), hardware.precision,
                            plan.demand.integral ? own : Selections{}});
    }
    for_each_run(variants, [&](kernels::IndexRange run) {
        const auto lowered = [&](std::span<const TracerTask> some) {
            return std::make_shared<const LoweredSums>(*models[run.first], plan.demand, some,
                                                       variants[run.first], hardware.cpu);
        };
        const auto add = [&](const std::shared_ptr<const LoweredSums>& own) {
            own->add(models.subspan(run.first, run.size()),
                     std::span(sums).subspan(run.first, run.size()), hardware);
        };
        if (blocks <= most_kept_blocks) {
            return add(plan.routines->get(variants[run.first], [&] { return lowered(tasks); }));
        }
        for (std::size_t first = 0; first < tasks.size(); first += tasks_at_once) {
            add(lowered(
                std::span(tasks).subspan(first, std::min(tasks_at_once, tasks.size() - first))));
        }
    });
    for_each_vector(hardware.cpu, plan.demand.stars ? models.size() : 0,
                    [&](std::size_t at) { add_selection_terms(*models[at], sums[at]); });
    return sums;
}

Sums sums_of(const RateModel& rate_model, const Plan& plan, const Selections& selections,
             Wanted wanted, const Hardware& hardware) {
    return std::move(sums_of(std::array{&rate_model}, plan, {&selections, 1}, wanted, hardware)[0]);
}

Vector seen_at(const RateModel& rate_model, const Population& population, const Demand& demand,
               std::span<const CountedStar> stars, kernels::CpuBackend& cpu) {
    const std::size_t components = rate_model.components();
    std::vector<std::span<const CountedStar>> blocks;
    for (std::size_t first = 0; first < stars.size(); first += LineValues::size) {
        blocks.push_back(stars.subspan(first, std::min(LineValues::size, stars.size() - first)));
    }
    Vector seen(stars.size() * components);
    for_each_seen(Resolution(rate_model, population, demand, cpu.path()), blocks, {0, components},
                  cpu, [&](std::size_t block, std::size_t component, const LineValues& own) {
                      for (std::size_t line = 0; line < blocks[block].size(); ++line) {
                          seen[(block * LineValues::size + line) * components + component] =
                              own.at[line];
                      }
                  });
    return seen;
}

}  // namespace mws::survey
