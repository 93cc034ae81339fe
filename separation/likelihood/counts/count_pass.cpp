// Runs a CountPlan, forward for the counts and backward for their derivatives.
#include <algorithm>
#include <utility>

#include "kernels/row_sums.hpp"
#include "kernels/vectorised.hpp"
#include "separation/likelihood/counts/counts.hpp"
#include "separation/likelihood/sums/workspace.hpp"

namespace mws::survey {
namespace {

class CountPass {
public:
    // NOLINTNEXTLINE(*-member-init): the rows are scratch
    CountPass(const RateModel& rate_model, const Population& population, std::size_t component,
              const CountPlan& plan, const Counts::Selections& selections,
              const kernels::CpuPath& path)
        : component_(component),
          plan_(plan),
          selections_(selections),
          workspace_(rate_model, population, path) {}

    void add_counts(const CountPlan::Block& block, PatchSums& counts) {
        Sightlines& sightlines = aimed(block);
        for_each_piece(block, [&](const Distances& points, const DistanceRun& run) {
            sightlines.at_points(points, workspace_.densities);
            for (std::size_t row = 0; row < run.count; ++row) {
                for (std::size_t line = 0; line < LineValues::size; ++line) {
                    by_line_[line].at[row] = workspace_.densities[row].at[line];
                }
            }
            for_each_field(
                block, 0, run,
                [&](const Coverage& coverage) { add_patchy(block, coverage, run, counts); },
                [&](const CountPlan::Group& group) {
                    add_group(block, group, run.count, counts[group.place]);
                });
        });
    }

    void add_derivatives(const CountPlan::Block& block, const PatchSums& influence, bool only_free,
                         std::span<double> derivatives) {
        Sightlines& sightlines = aimed(block);
        const RateModel& rate_model = workspace_.rate_model;
        for_each_piece(block, [&](const Distances& points, const DistanceRun& run) {
            weigh(block, 0, run, influence);
            sightlines.add_points(points, workspace_.weights, workspace_.densities);
            for (std::size_t term = 0; term < Selection::terms; ++term) {
                if (std::ranges::none_of(block.coverage, [&](const Coverage& own) {
                        const std::optional<Value>& value =
                            rate_model.model.fields[own.field].*field_values()[term].member;
                        return value && !(only_free && value->fixed);
                    })) {
                    continue;
                }
                if (term > 0) {
                    weigh(block, term, run, influence);
                }
                add_field_derivatives(block, term, run.count, derivatives);
            }
        });
        sightlines.add_derivatives(kernels::on_all_lines(1), workspace_.by_value(component_));
    }

    void drain(std::span<double> derivatives) { workspace_.drain(derivatives); }

private:
    Sightlines& aimed(const CountPlan::Block& block) {
        Sightlines& sightlines = workspace_.sightlines(component_, block.runs.front().grid);
        sightlines.aim(block.directions);
        return sightlines;
    }

    void for_each_piece(const CountPlan::Block& block, const auto& visit) {
        workspace_.for_each_piece(workspace_.population().depths.distances(), block.runs, visit);
    }

    [[nodiscard]] double calibration(std::size_t field) const {
        return calibration_of(workspace_.rate_model.model.fields[field]);
    }

    /// Visits each patchy field that has the term, and each group of the others with its `rows_`.
    void for_each_field(const CountPlan::Block& block, std::size_t term, const DistanceRun& run,
                        const auto& visit_patchy, const auto& visit_group) {
        for (const CountPlan::Group& group : block.groups) {
            const BinnedSelection* const own = selections_[group.field].get();
            if (!own->selection->patchy && own->selection->has(term)) {
                if (const Found wanted{own, term, run.grid, run.first, run.count};
                    std::exchange(found_, wanted) != wanted) {
                    own->find(term, run, rows_.data());
                    transposed_ = false;
                }
                kernels::vectorised(workspace_.path, [&] { visit_group(group); });
            }
        }
        for (const Coverage& coverage : block.coverage) {
            if (coverage.exposure && selections_[coverage.field]->selection->has(term)) {
                kernels::vectorised(workspace_.path, [&] { visit_patchy(coverage); });
                transposed_ = false;
            }
        }
    }

    /// The lines are summed first, since that leaves less to do for each bin.
    void add_group(const CountPlan::Block& block, const CountPlan::Group& group, std::size_t rows,
                   BinSums& sums) const {
        const double scale = calibration(group.field);
        const auto add = [&](LineValues& to, const LineValues& by_row,
                             LineValues BinnedSelection::Row::* part) {
            add_scaled(to, scale, kernels::sum_of_rows(rows, [&](auto row, auto bin) {
                           return by_row.at[row] * (rows_[row]->*part).at[bin];
                       }));
        };
        for (std::size_t sum = 0; sum < 3; ++sum) {
            const LineValues areas = sum == 0 ? block.areas : block.areas * block.along[sum - 1];
            const LineValues by_row = kernels::sum_of_rows(
                group.lines.size(), [&, first = group.lines.first](auto line, auto row) {
                    return areas.at[first + line] * by_line_[first + line].at[row];
                });
            add(sums[sum], by_row, &BinnedSelection::Row::stars);
            if (sum == 0) {
                add(sums[3], by_row, &BinnedSelection::Row::offsets);
            }
        }
    }

    /// Calls `visit(line, group)` for that field's lines.
    static void for_each_line_of(const CountPlan::Block& block, std::size_t field,
                                 const auto& visit) {
        for (const CountPlan::Group& group : block.groups) {
            for (std::size_t line = group.lines.first;
                 group.field == field && line < group.lines.end; ++line) {
                visit(line, group);
            }
        }
    }

    void add_patchy(const CountPlan::Block& block, const Coverage& coverage, const DistanceRun& run,
                    PatchSums& counts) {
        const BinnedSelection& own = *selections_[coverage.field];
        std::ranges::fill(by_bin_, BinnedSelection::Row{});
        coverage.exposure->for_each_node(
            *own.selection, 0, run,
            [&](std::size_t node, const auto& weights, const LineValues& areas) {
                LineValues seen{};
                for (std::size_t row = 0; row < run.count; ++row) {
                    if (weights[row] != 0) {
                        add_scaled(seen, weights[row], workspace_.densities[row]);
                    }
                }
                seen = seen * areas;
                add_scaled(by_bin_[own.bin_of_node[node]].stars, 1, seen);
                add_scaled(by_bin_[own.bin_of_node[node]].offsets, own.offset_of_node[node], seen);
            });
        const double scale = calibration(coverage.field);
        for_each_line_of(block, coverage.field,
                         [&](std::size_t line, const CountPlan::Group& group) {
                             BinSums& sums = counts[group.place];
                             const LineValues stars = kernels::on_each_line(
                                 [&](auto bin) { return scale * by_bin_[bin].stars.at[line]; });
                             add_scaled(sums[0], 1, stars);
                             add_scaled(sums[1], block.along[0].at[line], stars);
                             add_scaled(sums[2], block.along[1].at[line], stars);
                             add_scaled(sums[3], scale, kernels::on_each_line([&](auto bin) {
                                            return by_bin_[bin].offsets.at[line];
                                        }));
                         });
    }

    /// Sets the workspace's weights to those of density r^3 in that term of Σ influence × count.
    void weigh(const CountPlan::Block& block, std::size_t term, const DistanceRun& run,
               const PatchSums& influence) {
        std::fill_n(workspace_.weights, run.count, LineValues{});
        for_each_field(
            block, term, run,
            [&](const Coverage& coverage) { weigh_patchy(block, coverage, term, run, influence); },
            [&](const CountPlan::Group& group) {
                weigh_group(block, group, influence[plan_.patches[group.place]], run.count);
            });
    }

    void weigh_group(const CountPlan::Block& block, const CountPlan::Group& group,
                     const BinSums& influence, std::size_t rows) {
        // With a number for each row, the sums over the bins need no sum within a register.
        if (!transposed_) {
            for (std::size_t row = 0; row < rows; ++row) {
                for (std::size_t bin = 0; bin < by_bin_.size(); ++bin) {
                    by_bin_[bin].stars.at[row] = rows_[row]->stars.at[bin];
                    by_bin_[bin].offsets.at[row] = rows_[row]->offsets.at[bin];
                }
            }
            transposed_ = true;
        }
        const auto felt = [&](std::size_t sum, LineValues BinnedSelection::Row::* part) {
            return kernels::sum_of_rows(by_bin_.size(), [&](auto bin, auto row) {
                return influence[sum].at[bin] * (by_bin_[bin].*part).at[row];
            });
        };
        LineValues level = felt(0, &BinnedSelection::Row::stars);
        add_scaled(level, 1, felt(3, &BinnedSelection::Row::offsets));
        const LineValues x = felt(1, &BinnedSelection::Row::stars);
        const LineValues y = felt(2, &BinnedSelection::Row::stars);
        for (std::size_t line = group.lines.first; line < group.lines.end; ++line) {
            const LineValues own = kernels::on_each_line(
                [&, area = calibration(group.field) * block.areas.at[line]](auto row) {
                    return area * (level.at[row] + x.at[row] * block.along[0].at[line] +
                                   y.at[row] * block.along[1].at[line]);
                });
            for (std::size_t row = 0; row < rows; ++row) {
                workspace_.weights[row].at[line] = own.at[row];
            }
        }
    }

    void weigh_patchy(const CountPlan::Block& block, const Coverage& coverage, std::size_t term,
                      const DistanceRun& run, const PatchSums& influence) {
        const BinnedSelection& own = *selections_[coverage.field];
        const double scale = calibration(coverage.field);
        std::ranges::fill(by_bin_, BinnedSelection::Row{});
        for_each_line_of(
            block, coverage.field, [&](std::size_t line, const CountPlan::Group& group) {
                const BinSums& sums = influence[plan_.patches[group.place]];
                for (std::size_t bin = 0; bin < by_bin_.size(); ++bin) {
                    by_bin_[bin].stars.at[line] =
                        scale * (sums[0].at[bin] + sums[1].at[bin] * block.along[0].at[line] +
                                 sums[2].at[bin] * block.along[1].at[line]);
                    by_bin_[bin].offsets.at[line] = scale * sums[3].at[bin];
                }
            });
        coverage.exposure->for_each_node(
            *own.selection, term, run,
            [&](std::size_t node, const auto& weights, const LineValues& areas) {
                LineValues felt = by_bin_[own.bin_of_node[node]].stars;
                add_scaled(felt, own.offset_of_node[node], by_bin_[own.bin_of_node[node]].offsets);
                felt = felt * areas;
                for (std::size_t row = 0; row < run.count; ++row) {
                    if (weights[row] != 0) {
                        add_scaled(workspace_.weights[row], weights[row], felt);
                    }
                }
            });
    }

    void add_field_derivatives(const CountPlan::Block& block, std::size_t term, std::size_t rows,
                               std::span<double> derivatives) const {
        LineValues sums{};
        kernels::vectorised(workspace_.path, [&] {
            for (std::size_t row = 0; row < rows; ++row) {
                add_scaled(sums, 1, workspace_.weights[row] * workspace_.densities[row]);
            }
        });
        for (const CountPlan::Group& group : block.groups) {
            const std::optional<std::size_t> row =
                workspace_.rate_model.field_rows[group.field][term];
            for (std::size_t line = group.lines.first; row && line < group.lines.end; ++line) {
                // The counts are in proportion to the calibration.
                derivatives[*row] += sums.at[line] / (term == 0 ? calibration(group.field) : 1);
            }
        }
    }

    std::size_t component_;
    const CountPlan& plan_;
    const Counts::Selections& selections_;
    Workspace workspace_;
    /// The selection, the term and the run that `rows_` are of.
    using Found =
        std::tuple<const BinnedSelection*, std::size_t, DistanceGrid, std::uint64_t, std::uint64_t>;
    Found found_;
    std::array<const BinnedSelection::Row*, Workspace::rows> rows_;
    /// The workspace's densities, with a number for each row.
    std::array<LineValues, LineValues::size> by_line_{};
    /// With a number for each line of a patchy field, or else, once `transposed_`, for each of
    /// `rows_`.
    std::array<BinnedSelection::Row, LineValues::size> by_bin_{};
    bool transposed_ = false;
};

}  // namespace

PatchSums counts_of(const RateModel& rate_model, const Population& population,
                    std::size_t component, const CountPlan& plan,
                    const Counts::Selections& selections, kernels::CpuBackend& cpu) {
    PatchSums counts(plan.patches.size());
    cpu.for_each(plan.tasks.size(), [&](std::size_t task) {
        const auto pass = std::make_unique<CountPass>(rate_model, population, component, plan,
                                                      selections, cpu.path());
        for (const CountPlan::Block& block : plan.tasks[task]) {
            pass->add_counts(block, counts);
        }
    });
    return counts;
}

void add_counts(const CountPlan& plan, const PatchSums& own, PatchSums& all,
                const kernels::CpuPath& path) {
    kernels::vectorised(path, [&] {
        for (std::size_t place = 0; place < own.size(); ++place) {
            for (std::size_t sum = 0; sum < own[place].size(); ++sum) {
                add_scaled(all[plan.patches[place]][sum], 1, own[place][sum]);
            }
        }
    });
}

void add_count_derivatives(const RateModel& rate_model, const Population& population,
                           std::size_t component, const CountPlan& plan,
                           const Counts::Selections& selections, const PatchSums& influence,
                           bool only_free, std::span<double> derivatives,
                           kernels::CpuBackend& cpu) {
    std::vector<Vector> parts(plan.tasks.size(), Vector(derivatives.size()));
    cpu.for_each(parts.size(), [&](std::size_t task) {
        const auto pass = std::make_unique<CountPass>(rate_model, population, component, plan,
                                                      selections, cpu.path());
        for (const CountPlan::Block& block : plan.tasks[task]) {
            pass->add_derivatives(block, influence, only_free, parts[task]);
        }
        pass->drain(parts[task]);
    });
    for (const Vector& part : parts) {
        std::ranges::transform(derivatives, part, derivatives.begin(), std::plus{});
    }
}

}  // namespace mws::survey
