#include "separation/likelihood/star_counts.hpp"

#include <array>

#include "separation/likelihood/cells.hpp"
#include "separation/likelihood/lattice_sums.hpp"

namespace mws::survey {
namespace {

/// The size of a cell in degrees. It only decides how the work is divided.
constexpr double work_cell = 4;

/// One cell's integral under one set of weights.
struct CellSums {
    /// Each component's expected stars.
    Vector stars;
    /// For each parameter, the derivative of its own component's stars.
    Vector derivatives;
};

std::vector<CellSums> cell_sums(const RateModel& rate_model, const Cells& cells,
                                kernels::CpuBackend& cpu,
                                const std::vector<Vector>& weights_by_field) {
    std::vector<CellSums> sums(cells.all().size(), {Vector(rate_model.densities.size()),
                                                    Vector(rate_model.first_values.back())});
    const auto add = [&](std::size_t cell, const View& view, Convolver& convolver,
                         const LineValues& areas) {
        convolver.apply_adjoint(weights_by_field[cells.all()[cell].field], areas);
        for (std::size_t part = 0; part < view.parts.size(); ++part) {
            const std::size_t component = view.parts[part].component;
            sums[cell].stars[component] += sum_of(convolver.weighted_sum(part));
            for (std::size_t value = 0; value < rate_model.value_count(component); ++value) {
                sums[cell].derivatives[rate_model.first_values[component] + value] +=
                    sum_of(convolver.weighted_sum(
                               part, rate_model.densities[component]->channel_of(value)) *
                           convolver.image(part).factors.data()[value]);
            }
        }
    };
    cells.look(rate_model, cpu, add, true);
    return sums;
}

void add_cell(const RateModel& rate_model, const CellSums& sums, std::size_t component,
              const Field& field, const FieldRows& rows, Tally& total) {
    total.stars += sums.stars[component];
    for (std::size_t row = rate_model.first_values[component];
         row < rate_model.first_values[component + 1]; ++row) {
        total.derivatives[row] += sums.derivatives[row];
    }
    if (rows.calibration) {
        total.derivatives[*rows.calibration] += sums.stars[component] / field.calibration->value;
    }
}

}  // namespace

std::vector<Tallies> tally(const RateModel& rate_model, kernels::CpuBackend& cpu) {
    const Tally none{0, Vector(vector_of(rate_model.model).size())};
    std::vector<Tallies> all(rate_model.densities.size(), {none, none});
    const std::vector<SelectionWeights> selections = selection_weights_of(rate_model);
    const std::vector<FieldRows> rows = field_rows(rate_model);
    for (const Population& population : rate_model.catalogue.populations()) {
        const Cells cells(population, work_cell, cpu);
        const auto sums_under = [&](const auto& weights_of) {
            std::vector<Vector> weights(rows.size());
            for (const std::size_t field : population.sky.fields()) {
                weights[field] = weights_of(field)[cells.magnitude_level()];
            }
            return cell_sums(rate_model, cells, cpu, weights);
        };
        const auto seen = sums_under([&](std::size_t field) { return selections[field].weights; });
        const auto by_limit =
            sums_under([&](std::size_t field) { return selections[field].derivatives; });
        const auto corrected = sums_under([&](std::size_t field) {
            return rate_model.catalogue.detections()[field].perfect_weights(
                rate_model.model.fields[field]);
        });
        for (std::size_t cell = 0; cell < seen.size(); ++cell) {
            const std::size_t field = cells.all()[cell].field;
            for (std::size_t component = 0; Tallies & own : all) {
                const Field& seen_in = rate_model.model.fields[field];
                add_cell(rate_model, seen[cell], component, seen_in, rows[field], own.seen);
                add_cell(rate_model, corrected[cell], component, seen_in, rows[field],
                         own.corrected);
                if (const auto row = rows[field].faint_limit) {
                    own.seen.derivatives[*row] += by_limit[cell].stars[component];
                }
                ++component;
            }
        }
    }
    return all;
}

}  // namespace mws::survey
