#include "separation/likelihood/sums/integral_pass.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/vectorised.hpp"

namespace mws::survey {

void IntegralPass::form_groups(std::span<const Coverage> coverage, double scale) {
    groups_.clear();
    kernels::vectorised(workspace_.path, [&] {
        for (const auto& [field, areas] : coverage) {
            const auto found =
                std::ranges::find(groups_, selections_[field].get(), &Group::selection);
            Group& group = found != groups_.end() ? *found : groups_.emplace_back();
            group.selection = selections_[field].get();
            add_scaled(group.areas,
                       scale * calibration_of(workspace_.rate_model.model.fields[field]), areas);
        }
    });
}

void IntegralPass::add(const TracerPlan& plan, const IntegralPart& part, Sums& sums, double scale) {
    const std::span runs = plan.runs_of(part);
    workspace_.sightlines(part.component, runs.front().grid).aim(*part.lines);
    add(plan, part.component, runs, part.coverage, nullptr, scale, sums);
}

void IntegralPass::add(const TracerPlan& plan, std::size_t component,
                       std::span<const DistanceRun> runs, std::span<const Coverage> coverage,
                       const LineValues* influence, double scale, Sums& sums) {
    const bool gradient = wanted_ == Wanted::gradient;
    const kernels::CpuPath& path = workspace_.path;
    Sightlines& sightlines = workspace_.sightlines(component, runs.front().grid);
    form_groups(coverage, scale);
    static constexpr LineValues none{};
    LineValues members{};
    workspace_.for_each_piece(
        plan.population->depths.distances(), runs,
        [&](const Distances& points, const DistanceRun& run) {
            const std::size_t rows = points.r.size();
            const std::size_t first = run.first - runs.front().first;
            for (Group& group : groups_) {
                group.selection->weights.write(run, group.weights.data());
                if (gradient && group.selection->by_limit) {
                    group.selection->by_limit->write(run, group.slopes.data());
                }
            }
            const LineValues* const densities = workspace_.densities;
            if (!gradient) {
                sightlines.at_points(points, workspace_.densities);
            } else if (groups_.empty() && influence != nullptr) {
                sightlines.add_points(points, influence + first, workspace_.densities);
            } else {
                // d ln L / d (density r^3) = the stars' influence - the selection's weight.
                kernels::vectorised(path, [&] {
                    for (std::size_t row = 0; row < rows; ++row) {
                        LineValues& weight = workspace_.weights[row];
                        const LineValues* from =
                            influence != nullptr ? &influence[first + row] : &none;
                        for (const Group& group : groups_) {
                            kernels::for_each_line([&, own = group.weights[row]](auto line) {
                                weight.at[line] = from->at[line] - own * group.areas.at[line];
                            });
                            from = &weight;
                        }
                    }
                });
                sightlines.add_points(points, workspace_.weights, workspace_.densities);
            }
            kernels::vectorised(path, [&] {
                const auto add_rows = [&](LineValues& total,
                                          const std::array<double, Workspace::rows>& weights) {
                    LineValues sum = total;
                    for (std::size_t row = 0; row < rows; ++row) {
                        add_scaled(sum, weights[row], densities[row]);
                    }
                    total = sum;
                };
                for (Group& group : groups_) {
                    add_rows(group.stars, group.weights);
                    if (gradient && group.selection->by_limit) {
                        add_rows(group.by_limit, group.slopes);
                    }
                }
                for (std::size_t row = 0; influence != nullptr && !gradient && row < rows; ++row) {
                    add_scaled(members, 1, influence[first + row] * densities[row]);
                }
            });
        });
    for (const Group& group : groups_) {
        const double stars = sum_of(group.areas * group.stars);
        sums.expected[component] += stars;
        sums.log_likelihood -= stars;
    }
    if (gradient) {
        sightlines.add_derivatives(kernels::on_all_lines(1), workspace_.by_value(component));
        add_field_derivatives(coverage, scale, sums);
    } else if (wanted_ == Wanted::members) {
        sums.members[component] += sum_of(members);
    }
}

void IntegralPass::add_field_derivatives(std::span<const Coverage> coverage, double scale,
                                         Sums& sums) const {
    const RateModel& rate_model = workspace_.rate_model;
    for (const auto& [field, areas] : coverage) {
        const auto [calibration, faint_limit] = rate_model.field_rows[field];
        const Group& group =
            *std::ranges::find(groups_, selections_[field].get(), &Group::selection);
        if (calibration) {
            sums.derivatives[*calibration] -= scale * sum_of(areas * group.stars);
        }
        if (faint_limit) {
            sums.derivatives[*faint_limit] -= scale *
                                              calibration_of(rate_model.model.fields[field]) *
                                              sum_of(areas * group.by_limit);
        }
    }
}

void IntegralPass::add(const TracerPlan& plan, const CuspTail& tail, Sums& sums) {
    const auto stars_in = [&](const IntegralPart& ring) {
        Sums own{.expected = Vector(sums.expected.size())};
        IntegralPass(workspace_, selections_, Wanted::value).add(plan, ring, own);
        return -own.log_likelihood;
    };
    const double inner = stars_in(tail.inner);
    const double outer = stars_in(tail.outer);
    if (inner < 1e-30) {
        return;
    }
    // The rings hold stars in proportion to angle^power, so all within the inner hold inner /
    // power. Rounding leaves the power of a slope of 3 a little off 0.
    const double power = std::log(outer / inner) / cusp_tail_step;
    if (!(power > 1e-4)) {
        sums.expected[tail.inner.component] = std::numeric_limits<double>::infinity();
        sums.log_likelihood = -std::numeric_limits<double>::infinity();
        return;
    }
    // These scales are its derivatives by the two rings, which also give the sum itself.
    const double by_power = 1 / (cusp_tail_step * power * power);
    add(plan, tail.inner, sums, 1 / power + by_power);
    add(plan, tail.outer, sums, -by_power * inner / outer);
}

}  // namespace mws::survey
