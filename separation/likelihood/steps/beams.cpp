#include "separation/likelihood/steps/beams.hpp"

#include <algorithm>

namespace mws::survey {

using kernels::Tape;

Beams::Beams(const RateModel& own_model, const Layout& own_layout, const Population& own_population,
             Precision precision, bool derivatives, const kernels::CpuPath& own_path)
    : rate_model(own_model),
      layout(own_layout),
      population(own_population),
      path(own_path),
      routine(layout.has_calls() ? Precision::doubles : precision),
      derivatives_(derivatives) {}

RowSpan Beams::lines_for(std::size_t component, Aim& aim, DistanceGrid grid) {
    if (entry(component).binding.knots > 0) {
        return routine.constant(
            density(component).describe(aim.lines, DistanceGrids::blur_of(grid)));
    }
    if (!aim.directions) {
        aim.directions = routine.constant(std::array{aim.lines.x, aim.lines.y, aim.lines.z});
    }
    return aim.directions;
}

Beam Beams::along(std::size_t component, RowSpan lines, const DistanceRun& run) {
    return {component,
            lines,
            static_cast<std::size_t>(run.count),
            population.depths.distances_in(routine, run),
            zero,
            zero};
}

void Beams::for_each_piece(std::span<const DistanceRun> runs,
                           const std::function<void(const DistanceRun&)>& visit) {
    constexpr std::uint64_t most_rows = 128;
    for (const DistanceRun& run : runs) {
        for (std::uint64_t done = 0; done < run.count; done += most_rows) {
            visit({run.grid, run.first + done, std::min(most_rows, run.count - done)});
        }
    }
}

void Beams::look(Beam& beam, std::uint32_t tally) {
    const SeenDensity& own = density(beam.component);
    if (!own.formulas()) {
        beam.densities = routine.scratch(beam.rows, 1 + (derivatives_ ? own.slots() : 0));
        routine.call(layout.number_of(population, beam.component), beam.rows,
                     {beam.lines, beam.distances, beam.densities});
        beam.sum = sum_of_products(beam.rows, beam.weights, beam.densities, beam.factor, tally);
        return;
    }
    const std::size_t kept = own.formulas()->kept;
    beam.densities = routine.scratch(beam.rows);
    beam.kept = kept == 0 ? RowSpan{} : routine.scratch(beam.rows, kept);
    beam.sum = routine.scratch(own.formulas()->line_rows);
    kernels::Binding binding = entry(beam.component).binding;
    binding.tally = tally;
    routine.apply(own.formulas()->density, beam.rows,
                  {beam.lines, beam.distances, beam.distances.layer(1), beam.weights, beam.factor,
                   beam.densities, beam.kept, beam.sum},
                  binding);
}

void Beams::pull(const Beam& beam, RowSpan factor, RowSpan influence, RowSpan by_line) {
    const SeenDensity& own = density(beam.component);
    kernels::Binding binding = entry(beam.component).binding;
    binding.tally = by_line ? kernels::nowhere : entry(beam.component).slopes;
    binding.by_line = by_line;
    if (own.formulas()) {
        routine.apply(own.formulas()->slopes, beam.rows,
                      {beam.lines, beam.distances, beam.distances.layer(1), beam.weights,
                       beam.factor, beam.densities, beam.kept, beam.sum, factor, influence},
                      binding);
        return;
    }
    static const kernels::Formula seeded = formula_of([](Tape& tape) -> Tape::Results {
        const Symbol seed = tape.point(0) + tape.point(1) * tape.line(2) * tape.line(3);
        return {.totals = {{0, sum(seed * tape.point(4))}}};
    });
    for (std::uint32_t slot = 0; slot < own.slots(); ++slot) {
        routine.apply(
            seeded, beam.rows,
            {influence, beam.weights, beam.factor, factor, beam.densities.layer(1 + slot)},
            by_line ? kernels::Binding{.by_line = by_line.from(slot)}
                    : kernels::Binding{.tally = binding.tally + slot});
    }
}

RowSpan Beams::peak(std::size_t component, RowSpan lines) {
    const RowSpan out = routine.scratch(2);
    routine.apply(density(component).formulas()->peak.value(), 0, {lines, out},
                  entry(component).binding);
    return out;
}

RowSpan Beams::sum_of_products(std::size_t rows, RowSpan first, RowSpan other, RowSpan factor,
                               std::uint32_t tally) {
    static const kernels::Formula formula = formula_of([](Tape& tape) -> Tape::Results {
        const Symbol found = tape.line(2) * sum(tape.point(0) * tape.point(1));
        return {{{found, 3}}, {{0, found}}};
    });
    const RowSpan out = routine.scratch(1);
    routine.apply(formula, rows, {first, other, factor, out}, {.tally = tally});
    return out;
}

RowSpan Beams::with_products(std::size_t rows, RowSpan base, RowSpan first, RowSpan other,
                             RowSpan factor) {
    static const kernels::Formula formula = formula_of([](Tape& tape) -> Tape::Results {
        return {{{tape.point(0) + tape.point(1) * tape.point(2) * tape.line(3), 4}}};
    });
    const RowSpan out = routine.scratch(rows);
    routine.apply(formula, rows, {base, first, other, factor, out});
    return out;
}

RowSpan Beams::with_calibrated(std::size_t rows, RowSpan base, std::size_t field, RowSpan own) {
    static const kernels::Formula formula = formula_of([](Tape& tape) -> Tape::Results {
        return {{{tape.point(0) + tape.value(0) * tape.point(1), 2}}};
    });
    const RowSpan out = routine.scratch(rows);
    routine.apply(formula, rows, {base, own, out}, Layout::calibration(field));
    return out;
}

}  // namespace mws::survey
