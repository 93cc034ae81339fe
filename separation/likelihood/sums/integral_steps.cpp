#include "separation/likelihood/sums/integral_steps.hpp"

#include <algorithm>

namespace mws::survey {

IntegralSteps::IntegralSteps(Beams& beams, const Selections& selections,
                             std::span<const Coverage> coverage, Wanted wanted)
    : beams_(beams), wanted_(wanted) {
    std::vector<LineValues> uncalibrated;
    for (const auto& [field, areas, exposure] : coverage) {
        const Selection* const selection = selections[field].get();
        auto group = std::ranges::find(groups_, selection, &Group::selection);
        if (group == groups_.end() || selection->patchy) {
            groups_.push_back({selection, selection->patchy ? exposure.get() : nullptr});
            group = groups_.end() - 1;
            uncalibrated.emplace_back();
        }
        const LineValues own = selection->patchy ? kernels::on_all_lines(1) : areas;
        add_scaled(uncalibrated[group - groups_.begin()], beams.is_calibrated(field) ? 0 : 1, own);
        if (const auto& rows = beams.rate_model.field_rows[field];
            rows != std::decay_t<decltype(rows)>{}) {
            group->fields.emplace_back(field, beams.routine.constant({&own, 1}));
        }
    }
    for (std::size_t at = 0; Group & group : groups_) {
        group.areas = beams.routine.constant({&uncalibrated[at++], 1});
        for (const auto& [field, areas] : group.fields) {
            if (beams.is_calibrated(field)) {
                group.areas = beams.with_calibrated(1, group.areas, field, areas);
            }
        }
    }
}

RowSpan IntegralSteps::weights_of(const Group& group, std::size_t term, const DistanceRun& run) {
    const DistanceGrids& grids = beams_.population.depths.distances();
    return group.exposure != nullptr
               ? beams_.routine.constant(
                     group.exposure->weights(*group.selection, term, run, grids, beams_.path))
               : group.selection->weights_in(beams_.routine, term, run, grids);
}

Beam IntegralSteps::look(std::size_t component, RowSpan lines, const DistanceRun& run) {
    Beam beam = beams_.along(component, lines, run);
    const std::uint32_t expected = beams_.entry(component).expected;
    if (groups_.empty()) {
        beams_.look(beam);
    }
    for (const Group& group : groups_) {
        if (&group == groups_.data()) {
            beam.weights = weights_of(group, 0, run);
            beam.factor = group.areas;
            beams_.look(beam, expected);
        } else {
            beams_.sum_of_products(beam.rows, weights_of(group, 0, run), beam.densities,
                                   group.areas, expected);
        }
        if (wanted_ == Wanted::gradient) {
            add_field_derivatives(group, beam, run);
        }
    }
    return beam;
}

void IntegralSteps::add_field_derivatives(const Group& group, const Beam& beam,
                                          const DistanceRun& run) {
    // The selection itself is the derivative by the calibration.
    for (std::size_t term = 0; term < Selection::terms; ++term) {
        RowSpan on_lines;
        for (const auto& [field, areas] : group.fields) {
            if (!beams_.rate_model.field_rows[field][term] || !group.selection->has(term)) {
                continue;
            }
            const std::uint32_t total = Layout::field_total(field, term);
            if (group.fields.size() == 1) {
                beams_.sum_of_products(beam.rows, weights_of(group, term, run), beam.densities,
                                       areas, total);
                continue;
            }
            if (!on_lines) {
                on_lines = beams_.sum_of_products(beam.rows, weights_of(group, term, run),
                                                  beam.densities, beams_.one);
            }
            beams_.sum_of_products(1, on_lines, areas, beams_.one, total);
        }
    }
}

void IntegralSteps::pull(const Beam& beam, const DistanceRun& run, RowSpan influence) {
    const RowSpan minus = beams_.routine.number(-1);
    for (std::size_t at = 1; at < groups_.size(); ++at) {
        influence = beams_.with_products(beam.rows, influence, weights_of(groups_[at], 0, run),
                                         minus, groups_[at].areas);
    }
    beams_.pull(beam, minus, influence);
}

}  // namespace mws::survey
