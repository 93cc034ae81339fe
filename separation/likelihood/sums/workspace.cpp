#include "separation/likelihood/sums/workspace.hpp"

#include <cmath>

#include "common/branch_free.hpp"
#include "kernels/vectorised.hpp"

namespace mws::survey {

// NOLINTNEXTLINE(*-member-init): the rows are scratch, and clearing them would cost time
Workspace::Workspace(const RateModel& own_model, const Population& population,
                     const kernels::CpuPath& own_path)
    : rate_model(own_model),
      path(own_path),
      population_(&population),
      sightlines_(rate_model.catalogue.populations().size() * rate_model.components()),
      in_use_(rate_model.components()) {}

Sightlines& Workspace::sightlines(std::size_t component, DistanceGrid grid) {
    std::unique_ptr<Sightlines>& own = sightlines_[population_->number * in_use_.size() + component]
                                                  [grid.type == DistanceGrid::Type::comb ? 1 : 0];
    if (!own) {
        own = seen(component).density->sightlines(path, DistanceGrids::blur_of(grid));
    }
    return *own;
}

LineValues* Workspace::by_value(std::size_t component) {
    // A component has at most one slot more than values.
    by_value_.resize(rate_model.first_values.back() + in_use_.size());
    in_use_[component] = true;
    return &by_value_[rate_model.first_values[component] + component];
}

void Workspace::drain(std::span<double> derivatives) {
    kernels::vectorised(path, [&] {
        for (std::size_t component = 0; component < in_use_.size(); ++component) {
            if (!in_use_[component]) {
                continue;
            }
            LineValues* const slots = &by_value_[rate_model.first_values[component] + component];
            for (const auto [slot, row, factor] : seen(component).links) {
                derivatives[row] += factor * sum_of(slots[slot]);
            }
            for (std::size_t slot = 0; slot < seen(component).slots; ++slot) {
                slots[slot] = kernels::on_all_lines(0);
            }
            in_use_[component] = false;
        }
    });
}

Distances Workspace::place(const DistanceGrids& grids, const DistanceRun& run) {
    static_assert(rows == LineValues::size);
    const auto count = static_cast<std::size_t>(run.count);
    // A run is mostly wanted several times in a row: for each block, and again for the gradient.
    if (&grids == placed_grids_ && run.grid == placed_run_.grid && run.first == placed_run_.first &&
        run.count == placed_run_.count) {
        return {{r, count}, {ln_r, count}};
    }
    placed_grids_ = &grids;
    placed_run_ = run;
    LineValues logs{};
    grids.write(run, logs.at);
    kernels::vectorised(path, [&] {
        const LineValues quick =
            kernels::on_each_line([&](auto row) { return branch_free::exp(logs.at[row]); });
        for (std::size_t row = 0; row < count; ++row) {
            kernels::for_each_line([&, distance = quick.at[row], log = logs.at[row]](auto line) {
                r[row].at[line] = distance;
                ln_r[row].at[line] = log;
            });
        }
    });
    // Next to a cusp, a distance needs every digit.
    for (std::size_t row = 0; run.grid.step > 32 && row < count; ++row) {
        r[row] = kernels::on_all_lines(std::exp(logs.at[row]));
    }
    return {{r, count}, {ln_r, count}};
}

}  // namespace mws::survey
