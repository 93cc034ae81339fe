// The engine's checks, results and pictures.
#include "python/binding/engine.hpp"
#include "separation/analysis/cell_counts.hpp"
#include "separation/analysis/halo_figures.hpp"
#include "separation/fit/check.hpp"
#include "separation/fit/figures.hpp"

namespace mws::python {
namespace {

using Report = std::optional<std::string>;

/// Runs `work` without the GIL on the estimate of a fit's report, or else of the engine's model.
auto on_estimate(Engine& engine, const Report& report, auto work) {
    const FitModel& model = engine.model();
    return with_warnings([&, pulse = on_ctrl_c()](const Warn& warn) {
        return work(report ? model.estimate(parse_report_json(*report, "the fit"), warn, pulse)
                           : model.as_it_stands(pulse));
    });
}

nb::object vector_array(const std::vector<Vec3>& vectors) {
    Vector values;
    for (const auto& [x, y, z] : vectors) {
        values.insert(values.end(), {x, y, z});
    }
    return array_of(std::move(values), {vectors.size(), 3});
}

nb::tuple check_cells(Engine& engine, const Report& report, std::optional<double> cell_size,
                      double bin_width, std::optional<std::size_t> fitted) {
    const Check found = on_estimate(engine, report, [&](const Estimate& estimate) {
        return check(estimate.evaluator, {cell_size, bin_width, fitted.value_or(estimate.fitted)});
    });
    std::vector<std::string> fields;
    Vector values;
    for (const CheckCell& cell : found.cells) {
        fields.push_back(cell.field);
        std::ranges::copy(cell.numbers(), std::back_inserter(values));
    }
    const auto [chi_square, cells, freedom, p_value] = found.goodness;
    const std::vector<std::string> titles(CheckCell::titles.begin(), CheckCell::titles.end());
    return nb::make_tuple(chi_square, freedom, p_value, fields, titles,
                          array_of(std::move(values), {cells, titles.size()}));
}

nb::tuple figure_rows(Engine& engine, const std::string& report, std::size_t places, double near,
                      double far) {
    nb::list columns;
    for (const auto& [name, unit] : figure_columns) {
        columns.append(nb::make_tuple(std::string(name), std::string(unit)));
    }
    nb::list rows;
    for (const auto& [component, kind, along, values, errors] : on_estimate(
             engine, report,
             [&](const Estimate& estimate) { return figures_of(estimate, places, {near, far}); })) {
        rows.append(nb::make_tuple(component, kind, along, values, errors));
    }
    return nb::make_tuple(columns, rows);
}

/// Returns the rows of the halo's axes and of the Sun's place, its p, and the figures of
/// halo_profile with their errors.
nb::tuple halo_curves(Engine& engine, const Report& report, const std::optional<std::string>& name,
                      const Vector& radii) {
    const auto [number, rows, p, curves] =
        on_estimate(engine, report, [&](const Estimate& estimate) {
            const survey::Survey& model = estimate.evaluator.survey();
            const auto found =
                std::ranges::find_if(model.components, [&](const survey::Component& one) {
                    return one.kind->halo && one.name == name.value_or(one.name);
                });
            if (found == model.components.end()) {
                throw InputError(
                    "a profile needs a power_law, a double_power_law or an einasto, and the model "
                    "has none" +
                    (name ? " named '" + *name + "'" : ""));
            }
            const survey::HaloShape halo = found->kind->halo(values_of(*found));
            const auto own = static_cast<std::size_t>(found - model.components.begin());
            return std::tuple{
                own, std::vector{halo.axes[0], halo.axes[1], halo.axes[2], model.sun().place()},
                halo.p, halo_profile(estimate, own, radii)};
        });
    return nb::make_tuple(number, vector_array(rows), p, array_of(curves.values, {2, radii.size()}),
                          array_of(curves.errors, {2, radii.size()}));
}

/// The fields of a milkyway_separation._counts.Counts.
struct TracerCounts {
    std::vector<std::string> components;
    Vector magnitudes;
    Vector distances;
    std::vector<Vec3> directions;
    Vector areas;
    Vector stars;
    Vector smooth;
    Vector clumpy;
    double dispersion = 1;
    bool has_clumps = false;
    std::vector<std::int64_t> cells_seen;
};

TracerCounts tracer_counts(const survey::Evaluator& evaluator, std::size_t field,
                           const StarRows& seen, std::optional<double> cell_size) {
    // Pictures join and smooth these small cells, whose number sets the time that they take.
    constexpr double bin_width = 0.1;
    constexpr double most_cells = 3000;
    const survey::Population& population = evaluator.catalogue().population_of(field);
    const double wanted = static_cast<double>(population.stars.size() + 1) / most_cells;
    CellCounts counts(evaluator, population, cell_size_for(population, cell_size, 0.05, wanted),
                      bin_width);
    counts.add_clumps(evaluator);
    TracerCounts made{.components = evaluator.component_names(),
                      .magnitudes = counts.edges,
                      .dispersion = evaluator.catalogue().dispersion(),
                      .has_clumps = clumps_of(evaluator.survey(), field).amplitude > 0};
    for (const double magnitude : counts.edges) {
        made.distances.push_back(population.luminosity_function.distance_at(magnitude));
    }
    for (std::size_t at = 0; const survey::Cells::Cell& cell : counts.cells.all()) {
        made.directions.push_back(cell.cone.middle);
        made.areas.push_back(degrees(degrees(cell.area)));
        std::ranges::copy(counts.stars[at], std::back_inserter(made.stars));
        std::ranges::copy(counts.expected[at], std::back_inserter(made.clumpy));
        for (const CellCounts::Parts& parts : counts.parts[at++]) {
            const std::size_t first = made.smooth.size();
            made.smooth.resize(first + made.components.size());
            for (const auto& [component, stars] : parts) {
                made.smooth[first + component] = stars;
            }
        }
    }
    for (std::size_t row = 0; row < seen.shape(0); ++row) {
        const Vec3 direction{seen(row, 0), seen(row, 1), seen(row, 2)};
        const auto owner = population.sky.owner(direction);
        const auto cell =
            owner ? counts.cells.cell_of({direction, 0, static_cast<std::uint32_t>(*owner)})
                  : std::nullopt;
        made.cells_seen.push_back(cell ? static_cast<std::int64_t>(*cell) : -1);
    }
    return made;
}

nb::tuple count_arrays(Engine& engine, const Report& report, std::size_t field,
                       const StarRows& seen, std::optional<double> cell_size) {
    const TracerCounts found = on_estimate(engine, report, [&](const Estimate& estimate) {
        // A workunit's clumps only widen its errors, so its estimate lacks them.
        survey::Survey model = estimate.evaluator.survey();
        if (const auto clumps =
                report ? parse_report_json(*report, "the fit").clumps : std::nullopt) {
            model.clumps[tracer_name(model, 0)] = *clumps;
        }
        return tracer_counts(estimate.evaluator.with_model(std::move(model)), field, seen,
                             cell_size);
    });
    const std::size_t cells = found.areas.size();
    const std::size_t bins = found.magnitudes.size() - 1;
    return nb::make_tuple(found.components, array_of(found.magnitudes, {bins + 1}),
                          array_of(found.distances, {bins + 1}), vector_array(found.directions),
                          array_of(found.areas, {cells}), array_of(found.stars, {cells, bins}),
                          array_of(found.smooth, {cells, bins, found.components.size()}),
                          array_of(found.clumpy, {cells, bins}), found.dispersion, found.has_clumps,
                          array_of(found.cells_seen, {seen.shape(0)}));
}

}  // namespace

void bind_judging(nb::class_<Engine>& engine) {
    engine.attr("USUAL_RADII") = nb::make_tuple(usual_radii.min, usual_radii.max);
    const auto or_none = nb::arg().none();
    engine.def("check", check_cells, or_none, or_none, nb::arg(), or_none)
        .def("figures", figure_rows)
        .def("halo", halo_curves, or_none, or_none, nb::arg())
        .def("counts", count_arrays, or_none, nb::arg(), nb::arg(), or_none);
}

}  // namespace mws::python
