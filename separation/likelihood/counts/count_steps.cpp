// Runs a CountPlan, forward for the counts and backward for their derivatives. A patch's lines are
// summed at each node in distance, which then gives each bin its share. A patchy field's lines are
// first taken to nodes in magnitude, and those stand in for the nodes in distance.
#include <algorithm>
#include <map>

#include "separation/likelihood/counts/counts.hpp"
#include "separation/likelihood/steps/beams.hpp"
#include "separation/likelihood/steps/lowered.hpp"

namespace mws::survey {
namespace {

/// A patch's sums of 1 and of its two axes. The fourth is of the offsets.
constexpr std::size_t sky_sums = 3;

class CountSteps {
public:
    /// `wanted_terms` has a bit for each term of a field whose derivative is wanted.
    CountSteps(Beams& beams, std::size_t component, const CountPlan& plan,
               const Counts::Selections& selections, std::size_t wanted_terms)
        : beams_(beams),
          routine_(beams.routine),
          component_(component),
          plan_(plan),
          selections_(selections),
          wanted_terms_(wanted_terms) {}

    /// The output has the sums of the blocks' patches, in the plan's order.
    void add_counts(std::span<const CountPlan::Block> blocks) {
        for (const CountPlan::Block& block : blocks) {
            // A patch is finished as soon as it can be, while its densities are in the cache.
            finish_before(block.groups.front().place, blocks, &block);
            for_each_beam(block, [&](const Beam& beam, const DistanceRun& run) {
                for (std::size_t first = 0; first < block.groups.size(); ++first) {
                    const CountPlan::Group& group = block.groups[first];
                    const Nodes nodes = nodes_of(block, group.field, 0, run);
                    Share& share = open_[group.place][key_of(group.field, 0, run)];
                    share.nodes = nodes;
                    share.terms.push_back({seen_on(nodes, beam), moments_[first], 0, sky_sums});
                }
            });
        }
        finish_before(plan_.patches.size(), blocks, blocks.data() + blocks.size());
    }

    /// The input has the influence of each of the plan's patches.
    void add_derivatives(std::span<const CountPlan::Block> blocks) {
        for (const CountPlan::Block& block : blocks) {
            for_each_beam(block, [&](const Beam& beam, const DistanceRun& run) {
                std::vector<Term> all;
                for (const Coverage& coverage : block.coverage) {
                    for (std::size_t term = 0; term < Selection::terms; ++term) {
                        const bool wanted = (wanted_terms_ >> term & 1U) != 0 &&
                                            beams_.rate_model.field_rows[coverage.field][term] &&
                                            selections_[coverage.field]->selection->has(term);
                        std::vector<Term> own;
                        if (term == 0 || wanted) {
                            own = influence_on(block, coverage.field, term, run);
                        }
                        if (wanted) {
                            own = {{routine_.sum(beam.rows, own)}};
                            beams_.sum_of_products(beam.rows, own[0].rows, beam.densities,
                                                   beams_.one,
                                                   Layout::field_total(coverage.field, term));
                        }
                        if (term == 0) {
                            all.insert(all.end(), own.begin(), own.end());
                        }
                    }
                }
                beams_.pull(beam, beams_.zero, routine_.sum(beam.rows, all));
            });
        }
    }

private:
    /// The nodes at which a field's lines are summed, for one run.
    struct Nodes {
        std::size_t count;
        /// Two layers: what each bin gets of a node, and that times Bins::offset.
        RowSpan bins;
        // These are set for a patchy field: the matrix from the run's nodes, and the exposure.
        RowSpan basis;
        RowSpan areas;
    };
    /// The groups of one patch that have the same nodes.
    struct Share {
        Nodes nodes;
        std::vector<Term> terms;
    };
    /// A selection's first field, a term, and a run.
    using Key = std::tuple<std::size_t, std::size_t, DistanceGrid, std::uint64_t, std::uint64_t>;

    [[nodiscard]] Key key_of(std::size_t field, std::size_t term, const DistanceRun& run) const {
        return {std::ranges::find(selections_, selections_[field]) - selections_.begin(), term,
                run.grid, run.first, run.count};
    }

    static const Coverage& coverage_of(const CountPlan::Block& block, std::size_t field) {
        return *std::ranges::find(block.coverage, field, &Coverage::field);
    }

    void for_each_beam(const CountPlan::Block& block, const auto& visit) {
        moments_.clear();
        for (const CountPlan::Group& group : block.groups) {
            // An exposure has the solid angles itself.
            const bool patchy = selections_[group.field]->selection->patchy;
            LineValues areas{};
            for (std::size_t line = group.lines.first; line < group.lines.end; ++line) {
                areas.at[line] = patchy ? 1 : block.areas.at[line];
            }
            const RowSpan own = routine_.constant(
                std::array{areas, areas * block.along[0], areas * block.along[1]});
            moments_.push_back(beams_.is_calibrated(group.field)
                                   ? beams_.with_calibrated(sky_sums, beams_.zero, group.field, own)
                                   : own);
        }
        Beams::Aim aim{block.directions};
        const RowSpan lines = beams_.lines_for(component_, aim, block.runs.front().grid);
        Beams::for_each_piece(block.runs, [&](const DistanceRun& run) {
            Beam beam = beams_.along(component_, lines, run);
            beams_.look(beam);
            exposed_.clear();
            visit(beam, run);
        });
    }

    Nodes nodes_of(const CountPlan::Block& block, std::size_t field, std::size_t term,
                   const DistanceRun& run) {
        const BinnedSelection& own = *selections_[field];
        const auto [found, fresh] = nodes_.try_emplace(key_of(field, term, run));
        if (!own.selection->patchy) {
            return fresh ? found->second = {static_cast<std::size_t>(run.count),
                                            own.bins_in(routine_, term, run)}
                         : found->second;
        }
        const kernels::IndexRange reached = own.selection->response->nodes_for(run);
        if (fresh) {
            found->second = {reached.size(), own.bins_in(routine_, reached),
                             routine_.constant(own.selection->response->basis_on(reached, run),
                                               blocks_for(run.count))};
        }
        auto& [areas, seen] = exposed_[{field, term}];
        if (!areas) {
            areas = routine_.constant(
                coverage_of(block, field).exposure->areas(*own.selection, term, reached));
        }
        Nodes made = found->second;
        made.areas = areas;
        return made;
    }

    /// The beam's densities on those nodes.
    RowSpan seen_on(const Nodes& nodes, const Beam& beam) {
        if (!nodes.basis) {
            return beam.densities;
        }
        RowSpan& seen = std::ranges::find(exposed_, nodes.areas.array, [](const auto& own) {
                            return own.second.first.array;
                        })->second.second;
        if (!seen) {
            const Term term{beam.densities, nodes.basis, 0, static_cast<std::uint32_t>(beam.rows)};
            seen = beams_.with_products(nodes.count, beams_.zero,
                                        routine_.sum(nodes.count, {&term, 1}), nodes.areas,
                                        beams_.one);
        }
        return seen;
    }

    /// A number for each node and each of the sky's sums.
    RowSpan dots(std::size_t nodes, std::span<const Term> terms) {
        const RowSpan out = routine_.scratch(sky_sums, blocks_for(nodes));
        routine_.combine(kernels::Step::Kind::dots, out, nodes, terms, sky_sums);
        return out;
    }

    /// Writes the patches before that one, unless the blocks from `next` on have more of them.
    void finish_before(std::size_t place, std::span<const CountPlan::Block> blocks,
                       const CountPlan::Block* next) {
        for (; plan_.cusp && next != blocks.data() + blocks.size(); ++next) {
            place =
                std::min(place, std::ranges::min(next->groups, {}, &CountPlan::Group::place).place);
        }
        for (; !open_.empty() && open_.begin()->first < place; open_.erase(open_.begin())) {
            std::vector<Term> stars;
            std::vector<Term> offsets;
            for (const auto& [key, share] : open_.begin()->second) {
                const RowSpan sums = dots(share.nodes.count, share.terms);
                const auto count = static_cast<std::uint32_t>(share.nodes.count);
                stars.push_back({share.nodes.bins, sums, 0, count});
                offsets.push_back({share.nodes.bins.layer(1), sums, 0, count});
            }
            const RowSpan out = routine_.output(sums_in_a_patch);
            routine_.combine(kernels::Step::Kind::product, out, sky_sums, stars);
            routine_.combine(kernels::Step::Kind::product, out.from(sky_sums), 1, offsets);
        }
    }

    /// The terms of d Σ influence × count / d (density r^3), for one field's lines.
    std::vector<Term> influence_on(const CountPlan::Block& block, std::size_t field,
                                   std::size_t term, const DistanceRun& run) {
        const Nodes nodes = nodes_of(block, field, term, run);
        std::vector<Term> terms;
        for (std::size_t at = 0; at < block.groups.size(); ++at) {
            const CountPlan::Group& group = block.groups[at];
            if (group.field != field) {
                continue;
            }
            RowSpan& felt = felt_[{group.place, key_of(field, term, run)}];
            if (!felt) {
                const RowSpan influence =
                    routine_.input(sums_in_a_patch * group.place, sums_in_a_patch);
                felt = dots(nodes.count,
                            std::array{Term{nodes.bins, influence, 0, sky_sums},
                                       Term{nodes.bins.layer(1), influence.from(sky_sums), 0, 1}});
            }
            terms.push_back({moments_[at], felt.with_stride(1), 0, sky_sums, felt.stride});
        }
        if (!nodes.basis) {
            return terms;
        }
        return {{beams_.with_products(nodes.count, beams_.zero, routine_.sum(nodes.count, terms),
                                      nodes.areas, beams_.one),
                 nodes.basis.with_stride(1), 0, static_cast<std::uint32_t>(nodes.count),
                 nodes.basis.stride}};
    }

    Beams& beams_;
    kernels::Routine& routine_;
    std::size_t component_;
    const CountPlan& plan_;
    const Counts::Selections& selections_;
    std::size_t wanted_terms_;

    std::map<Key, Nodes> nodes_;
    /// By place, the patches that are not yet written.
    std::map<std::size_t, std::map<Key, Share>> open_;
    /// By place, the influence at each node for each of the sky's sums.
    std::map<std::pair<std::size_t, Key>, RowSpan> felt_;
    /// By group of the block: its lines' solid angles, and those times each axis.
    std::vector<RowSpan> moments_;
    /// By patchy field and term, for the beam: the exposure, and the densities times that.
    std::map<std::pair<std::size_t, std::size_t>, std::pair<RowSpan, RowSpan>> exposed_;
};

}  // namespace

/// With what its routines borrow.
struct LoweredCounts {
    std::vector<std::shared_ptr<const DensityFormulas>> formulas;
    Counts::Selections selections;
    std::optional<Lowered> routines;
};

namespace {

/// `wanted_terms` is set for the derivatives.
Variant variant_of(const Counts::Selections& selections, Precision precision,
                   std::optional<std::size_t> wanted_terms) {
    Variant made{wanted_terms ? 1 + *wanted_terms : 0, precision};
    for (const auto& own : selections) {
        made.selections.push_back(own ? own->selection : nullptr);
    }
    return made;
}

std::shared_ptr<const LoweredCounts> lowered_counts(const RateModel& rate_model,
                                                    const Layout& layout, const CountPlan& plan,
                                                    const Counts::Selections& selections,
                                                    const Variant& variant,
                                                    kernels::CpuBackend& cpu) {
    return plan.routines->get(variant, [&] {
        const Layout::Entry& entry = layout.entries().front();
        const auto made = std::make_shared<LoweredCounts>(layout.formulas(), selections);
        made->routines.emplace(plan.tasks.size(), layout.totals(), cpu, [&](std::size_t task) {
            const bool fine = std::ranges::any_of(plan.tasks[task], &CountPlan::Block::fine);
            const bool derivatives = variant.purpose > 0;
            Beams beams(rate_model, layout, *entry.population,
                        fine ? Precision::doubles : variant.precision, derivatives, cpu.path());
            CountSteps steps(beams, entry.component, plan, selections, variant.purpose - 1);
            derivatives ? steps.add_derivatives(plan.tasks[task])
                        : steps.add_counts(plan.tasks[task]);
            return std::move(beams.routine);
        });
        return made;
    });
}

}  // namespace

std::vector<PatchSums> counts_of(std::span<const RateModel* const> models,
                                 const Population& population, std::size_t component,
                                 const CountPlan& plan,
                                 std::span<const Counts::Selections> selections,
                                 const Hardware& hardware) {
    const Layout layout(*models.front(), {{&population, component}});
    std::vector<Variant> variants;
    std::vector<kernels::Arguments> batch;
    for (const RateModel* const rate_model : models) {
        variants.push_back(variant_of(selections[batch.size()], hardware.precision, {}));
        batch.push_back(layout.arguments(*rate_model));
    }
    std::vector<PatchSums> made;
    for_each_run(variants, [&](kernels::IndexRange run) {
        const auto lowered = lowered_counts(*models[run.first], layout, plan, selections[run.first],
                                            variants[run.first], hardware.cpu);
        for (kernels::Outcome& outcome :
             lowered->routines->run(std::span(batch).subspan(run.first, run.size()), hardware)) {
            PatchSums& counts = made.emplace_back();
            counts.reserve(plan.patches.size());
            for (const LineValues* own = outcome.rows.data(); counts.size() < plan.patches.size();
                 own += sums_in_a_patch) {
                counts.push_back({own[0], own[1], own[2], own[3]});
            }
            outcome = {};
        }
    });
    return made;
}

PatchSums counts_of(const RateModel& rate_model, const Population& population,
                    std::size_t component, const CountPlan& plan,
                    const Counts::Selections& selections, const Hardware& hardware) {
    return std::move(counts_of(std::array{&rate_model}, population, component, plan,
                               {&selections, 1}, hardware)[0]);
}

void add_count_derivatives(const RateModel& rate_model, const Population& population,
                           std::size_t component, const CountPlan& plan,
                           const Counts::Selections& selections, const PatchSums& influence,
                           bool only_free, std::span<double> derivatives,
                           const Hardware& hardware) {
    std::size_t terms = 0;
    for (const Field& field : rate_model.model.fields) {
        for (std::size_t term = 0; term < Selection::terms; ++term) {
            const std::optional<Value>& value = field.*field_values()[term].member;
            terms |= value && !(only_free && value->fixed) ? 1U << term : 0;
        }
    }
    const Layout layout(rate_model, {{&population, component}});
    std::vector<LineValues> rows;
    rows.reserve(sums_in_a_patch * plan.patches.size());
    for (const std::size_t patch : plan.patches) {
        rows.insert(rows.end(), influence[patch].begin(), influence[patch].end());
    }
    kernels::Arguments arguments = layout.arguments(rate_model);
    arguments.rows = rows;
    const Vector totals =
        std::move(lowered_counts(rate_model, layout, plan, selections,
                                 variant_of(selections, hardware.precision, terms), hardware.cpu)
                      ->routines->run({&arguments, 1}, hardware)[0]
                      .totals);
    layout.add_derivatives(rate_model, totals, derivatives);
    for (std::size_t field = 0; field < rate_model.field_rows.size(); ++field) {
        for (std::size_t term = 0; term < Selection::terms; ++term) {
            // The counts are in proportion to the calibration.
            if (const std::optional<std::size_t> row = rate_model.field_rows[field][term]) {
                derivatives[*row] +=
                    totals[Layout::field_total(field, term)] /
                    (term == 0 ? calibration_of(rate_model.model.fields[field]) : 1);
            }
        }
    }
}

}  // namespace mws::survey
