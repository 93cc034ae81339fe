#include "separation/likelihood/sums/integral_pass.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/vectorised.hpp"

namespace mws::survey {

void IntegralPass::form_groups(std::span<const Coverage> coverage, double scale) {
    groups_.clear();
    kernels::vectorised(workspace_.path, [&] {
        for (const auto& [field, areas, exposure] : coverage) {
            const Selection* const selection = selections_[field].get();
            const auto found = std::ranges::find(groups_, selection, &Group::selection);
            Group& group = found != groups_.end() ? *found : groups_.emplace_back();
            group.selection = selection;
            group.exposure = selection->patchy ? exposure.get() : nullptr;
            add_scaled(group.areas,
                       scale * calibration_of(workspace_.rate_model.model.fields[field]),
                       selection->patchy ? kernels::on_all_lines(1) : areas);
        }
    });
}

void IntegralPass::weigh(const DistanceGrids& grids, const DistanceRun& run) {
    line_weights_.resize(std::max(line_weights_.size(), groups_.size()));
    for (std::size_t at = 0; at < groups_.size(); ++at) {
        Group& group = groups_[at];
        if (group.exposure != nullptr && !line_weights_[at]) {
            line_weights_[at] = std::make_unique_for_overwrite<LineWeights>();
        }
        for (std::size_t term = 0; term < Selection::terms; ++term) {
            if (wants(group, term) && group.exposure != nullptr) {
                group.exposure->write(*group.selection, term, run, grids, workspace_.path,
                                      (*line_weights_[at])[term].data());
            } else if (wants(group, term)) {
                group.selection->write(term, run, group.weights[term].data());
            }
        }
    }
}

void IntegralPass::set_influence(const LineValues* of_stars, std::size_t rows) {
    static constexpr LineValues none{};
    kernels::vectorised(workspace_.path, [&] {
        for (std::size_t row = 0; row < rows; ++row) {
            LineValues& weight = workspace_.weights[row];
            const LineValues* from = of_stars != nullptr ? &of_stars[row] : &none;
            for (std::size_t at = 0; at < groups_.size(); ++at, from = &weight) {
                const Group& group = groups_[at];
                if (group.exposure != nullptr) {
                    kernels::for_each_line([&, own = &(*line_weights_[at])[0][row]](auto line) {
                        weight.at[line] = from->at[line] - own->at[line] * group.areas.at[line];
                    });
                } else {
                    kernels::for_each_line([&, own = group.weights[0][row]](auto line) {
                        weight.at[line] = from->at[line] - own * group.areas.at[line];
                    });
                }
            }
        }
    });
}

void IntegralPass::add_stars(std::size_t rows) {
    const LineValues* const densities = workspace_.densities;
    kernels::vectorised(workspace_.path, [&] {
        for (std::size_t at = 0; at < groups_.size(); ++at) {
            Group& group = groups_[at];
            for (std::size_t term = 0; term < Selection::terms; ++term) {
                if (!wants(group, term)) {
                    continue;
                }
                LineValues sum = group.stars[term];
                for (std::size_t row = 0; group.exposure != nullptr && row < rows; ++row) {
                    add_scaled(sum, 1, (*line_weights_[at])[term][row] * densities[row]);
                }
                for (std::size_t row = 0; group.exposure == nullptr && row < rows; ++row) {
                    add_scaled(sum, group.weights[term][row], densities[row]);
                }
                group.stars[term] = sum;
            }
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
    const DistanceGrids& grids = plan.population->depths.distances();
    LineValues members{};
    workspace_.for_each_piece(grids, runs, [&](const Distances& points, const DistanceRun& run) {
        const std::size_t rows = points.r.size();
        const LineValues* const of_stars =
            influence != nullptr ? influence + (run.first - runs.front().first) : nullptr;
        weigh(grids, run);
        if (!gradient) {
            sightlines.at_points(points, workspace_.densities);
        } else if (groups_.empty() && of_stars != nullptr) {
            sightlines.add_points(points, of_stars, workspace_.densities);
        } else {
            set_influence(of_stars, rows);
            sightlines.add_points(points, workspace_.weights, workspace_.densities);
        }
        add_stars(rows);
        kernels::vectorised(path, [&] {
            for (std::size_t row = 0; of_stars != nullptr && !gradient && row < rows; ++row) {
                add_scaled(members, 1, of_stars[row] * workspace_.densities[row]);
            }
        });
    });
    for (const Group& group : groups_) {
        const double stars = sum_of(group.areas * group.stars[0]);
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
    for (const auto& [field, areas, exposure] : coverage) {
        const Group& group =
            *std::ranges::find(groups_, selections_[field].get(), &Group::selection);
        for (std::size_t term = 0; term < Selection::terms; ++term) {
            if (const std::optional<std::size_t> row = rate_model.field_rows[field][term];
                row && wants(group, term)) {
                // The selection itself is the derivative by the calibration.
                sums.derivatives[*row] -=
                    scale * (term == 0 ? 1 : calibration_of(rate_model.model.fields[field])) *
                    sum_of(group.exposure != nullptr ? group.stars[term]
                                                     : areas * group.stars[term]);
            }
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
