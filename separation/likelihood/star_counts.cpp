#include "separation/likelihood/star_counts.hpp"

#include <array>

#include "separation/likelihood/cells.hpp"
#include "separation/likelihood/lattice_sums.hpp"

namespace mws::survey {
namespace {

/// In degrees. It only decides how the work is cut up.
constexpr double work_cell = 4;

/// One cell's integral under one set of weights.
struct CellSums {
    /// By component.
    Vector stars;
    /// By value, of the component that has it.
    Vector slopes;
};

std::vector<CellSums> cell_sums(const Scene& scene, const Cells& cells, kernels::CpuBackend& cpu,
                                const std::vector<Vector>& weights_by_field) {
    std::vector<CellSums> sums(cells.all().size(),
                               {Vector(scene.densities.size()), Vector(scene.first_values.back())});
    const auto add = [&](std::size_t cell, const View& view, Telescope& telescope,
                         const LineValues& areas) {
        telescope.trace(weights_by_field[cells.all()[cell].field], areas);
        for (std::size_t part = 0; part < view.parts.size(); ++part) {
            const std::size_t component = view.parts[part].component;
            sums[cell].stars[component] += sum_of(telescope.traced(part));
            for (std::size_t value = 0; value < scene.value_count(component); ++value) {
                sums[cell].slopes[scene.first_values[component] + value] +=
                    sum_of(telescope.traced(part, scene.densities[component]->channel_of(value)) *
                           telescope.image(part).factors.data()[value]);
            }
        }
    };
    cells.look(scene, cpu, add, true);
    return sums;
}

void add_cell(const Scene& scene, const CellSums& sums, std::size_t component, const Field& field,
              const FieldRows& rows, Tally& total) {
    total.stars += sums.stars[component];
    for (std::size_t row = scene.first_values[component]; row < scene.first_values[component + 1];
         ++row) {
        total.slopes[row] += sums.slopes[row];
    }
    if (rows.calibration) {
        total.slopes[*rows.calibration] += sums.stars[component] / field.calibration->value;
    }
}

}  // namespace

std::vector<Tallies> tally(const Scene& scene, kernels::CpuBackend& cpu) {
    const Tally none{0, Vector(vector_of(scene.model).size())};
    std::vector<Tallies> all(scene.densities.size(), {none, none});
    const std::vector<Exposure> exposures = exposures_of(scene);
    const std::vector<FieldRows> rows = field_rows(scene);
    for (const Population& population : scene.census.populations()) {
        const Cells cells(population, work_cell, cpu);
        const auto sums_under = [&](const auto& weights_of) {
            std::vector<Vector> weights(rows.size());
            for (const std::size_t field : population.sky.fields()) {
                weights[field] = weights_of(field)[cells.magnitude_level()];
            }
            return cell_sums(scene, cells, cpu, weights);
        };
        const auto seen = sums_under([&](std::size_t field) { return exposures[field].weights; });
        const auto by_limit =
            sums_under([&](std::size_t field) { return exposures[field].slopes; });
        const auto corrected = sums_under([&](std::size_t field) {
            return scene.census.detections()[field].perfect_weights(scene.model.fields[field]);
        });
        for (std::size_t cell = 0; cell < seen.size(); ++cell) {
            const std::size_t field = cells.all()[cell].field;
            for (std::size_t component = 0; Tallies & own : all) {
                const Field& seen_in = scene.model.fields[field];
                add_cell(scene, seen[cell], component, seen_in, rows[field], own.seen);
                add_cell(scene, corrected[cell], component, seen_in, rows[field], own.corrected);
                if (const auto row = rows[field].faint_limit) {
                    own.seen.slopes[*row] += by_limit[cell].stars[component];
                }
                ++component;
            }
        }
    }
    return all;
}

}  // namespace mws::survey
