#include "separation/likelihood/clumps/term.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "separation/model/parameters/values.hpp"

namespace mws::survey {
namespace {

/// Takes the component's rows and the fields' from a list by row.
Vector own_rows(const Vector& all, const RateModel& rate_model, std::size_t component) {
    const std::vector<std::size_t>& rows = rate_model.first_values;
    const std::span own =
        std::span(all).subspan(rows[component], rows[component + 1] - rows[component]);
    Vector made(all.begin() + static_cast<std::ptrdiff_t>(rows.back()), all.end());
    made.insert(made.end(), own.begin(), own.end());
    return made;
}

bool hold_for(const ClumpState::Lines& lines, const Vector& key) {
    for (std::size_t at = 0; at < std::min(key.size(), lines.key.size()); ++at) {
        if (!(std::abs(key[at] - lines.key[at]) <=
              (at < lines.drifts.size() ? lines.drifts[at] : 0))) {
            return false;
        }
    }
    return key.size() == lines.key.size();
}

std::shared_ptr<const Plan> tail_of(const RateModel& rate_model, const Population& population,
                                    std::size_t component, kernels::CpuBackend& cpu) {
    const auto plan =
        std::make_shared<Plan>(rate_model, Demand{.stars = false, .component = component}, cpu);
    for (TracerPlan& tracer : plan->tracers) {
        tracer.tasks = {{.tails = {0, tracer.population == &population ? tracer.tails.size() : 0}}};
    }
    return plan;
}

/// Brings one of the `known` parts up to date, or makes one.
ClumpState::Part part_for(const RateModel& rate_model, const Vector& vector, std::size_t component,
                          const Counts& counts, const Counts::Selections& selections,
                          const std::vector<ClumpState::Part>& known, const Hardware& hardware) {
    kernels::CpuBackend& cpu = hardware.cpu;
    const Population& population = counts.cells().population();
    const Component& own = rate_model.model.components[component];
    const StreamFrame& frame = own.stream_frame;
    Vector key = own_rows(vector, rate_model, component);
    key.insert(key.end(), {frame.pole.l, frame.pole.b, frame.origin.l, frame.origin.b});
    key.insert(key.end(), frame.knots.begin(), frame.knots.end());
    const auto found = std::ranges::find(known, own.name, &ClumpState::Part::name);
    ClumpState::Part part = found != known.end() ? *found : ClumpState::Part{own.name};
    const bool holds = part.lines && hold_for(*part.lines, key);
    if (!holds) {
        Vector drifts = own_rows(Neighbourhood(rate_model.model).drifts(), rate_model, component);
        if (!rate_model.others.empty()) {
            // Whoever plans for many vectors knows where that holds.
            std::ranges::fill(drifts, std::numeric_limits<double>::infinity());
        }
        part.lines = std::make_shared<const ClumpState::Lines>(
            ClumpState::Lines{key, std::move(drifts), counts.plan(rate_model, component, cpu)});
    }
    // A plan names its component by number.
    if (!holds || (part.tail && part.tail->demand.component != component)) {
        part.tail =
            part.lines->counts.cusp ? tail_of(rate_model, population, component, cpu) : nullptr;
    }
    if (key != part.key || hardware.precision != part.precision) {
        part.precision = hardware.precision;
        part.key = std::move(key);
        part.counts = std::make_shared<const PatchSums>(
            counts_of(rate_model, population, component, part.lines->counts, selections, hardware));
    }
    return part;
}

}  // namespace

ClumpTerm::ClumpTerm(const RateModel& own_model, const ClumpGrids& grids, const ClumpState* last,
                     double tolerance, const Hardware& own_hardware)
    : rate_model(own_model),
      hardware(own_hardware),
      state(std::make_shared<ClumpState>(last != nullptr ? *last : ClumpState{})) {
    const Survey& model = rate_model.model;
    const Vector vector = vector_of(model);
    state->tracers.resize(rate_model.catalogue.populations().size());
    for (const Population& population : rate_model.catalogue.populations()) {
        const ClumpGrid& grid = grids.of(population, cpu);
        auto& [modes, parts, amplitudes] = state->tracers[population.number];
        if (const Clumps clumps = clumps_of(model, population.sky.fields().front());
            !modes || modes->clumps != clumps) {
            modes = std::make_shared<const ClumpModes>(grid, clumps, cpu.path());
            amplitudes.clear();
        }
        selections.push_back(grid.counts.selections(model));
        const std::vector<ClumpState::Part> known = std::exchange(parts, {});
        PatchSums all(grid.size());
        for (std::size_t component = 0; component < rate_model.components(); ++component) {
            parts.push_back(part_for(rate_model, vector, component, grid.counts, selections.back(),
                                     known, hardware));
            add_counts(parts.back().lines->counts, *parts.back().counts, all);
        }
        amplitudes = fields.emplace_back(*modes, all, amplitudes, tolerance, hardware).amplitudes();
    }
}

void ClumpTerm::add_to(Sums& sums, bool only_free) const {
    const ParameterTable table = only_free ? parameter_table(rate_model.model) : ParameterTable();
    const auto is_wanted = [&](std::size_t first, std::size_t end) {
        return !only_free ||
               std::ranges::any_of(std::span(table).subspan(first, end - first), &Parameter::free);
    };
    const std::vector<std::size_t>& rows = rate_model.first_values;
    const bool gradient = !sums.derivatives.empty();
    for (const Population& population : rate_model.catalogue.populations()) {
        const ClumpField& field = fields[population.number];
        sums.log_likelihood += field.log_likelihood();
        const PatchSums influence = gradient ? field.influence() : PatchSums();
        for (std::size_t component = 0; component < rate_model.components(); ++component) {
            const auto& [name, lines, key, counts, precision, tail_plan] =
                state->tracers[population.number].parts[component];
            for (const BinSums& own : *counts) {
                sums.expected[component] += sum_of(own[0]);
            }
            if (gradient && (is_wanted(rows[component], rows[component + 1]) ||
                             is_wanted(rows.back(), rate_model.size))) {
                add_count_derivatives(rate_model, population, component, lines->counts,
                                      selections[population.number], influence, only_free,
                                      sums.derivatives, hardware);
            }
            if (tail_plan) {
                const Sums tail = sums_of(rate_model, *tail_plan, selections_of(rate_model),
                                          gradient ? Wanted::gradient : Wanted::value, cpu);
                sums.log_likelihood += tail.log_likelihood;
                sums.expected[component] += tail.expected[component];
                std::ranges::transform(sums.derivatives, tail.derivatives, sums.derivatives.begin(),
                                       std::plus{});
            }
        }
    }
}

}  // namespace mws::survey
