// The engine's checks, results and pictures.
#include "python/binding/engine.hpp"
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

nb::tuple figure_rows(Engine& engine, const std::string& report, std::size_t places) {
    nb::list columns;
    for (const auto& [name, unit] : figure_columns) {
        columns.append(nb::make_tuple(std::string(name), std::string(unit)));
    }
    nb::list rows;
    for (const auto& [component, kind, along, values, errors] :
         on_estimate(engine, report,
                     [&](const Estimate& estimate) { return figures_of(estimate, places); })) {
        rows.append(nb::make_tuple(component, kind, along, values, errors));
    }
    return nb::make_tuple(columns, rows);
}

nb::tuple slice_sky(Engine& engine, const Report& report, const ArrayIn<nb::shape<-1, 2>>& rows,
                    const Vector& edges, std::optional<double> cell_size) {
    std::vector<GalacticAngles> directions;
    while (directions.size() < rows.shape(0)) {
        directions.push_back({rows(directions.size(), 0), rows(directions.size(), 1)});
    }
    SkySlices found = on_estimate(engine, report, [&](const Estimate& estimate) {
        return sky_slices(estimate.evaluator, directions, edges, cell_size);
    });
    const auto shaped = [&](Vector& values) {
        return array_of(std::move(values), {edges.size() - 1, directions.size()});
    };
    return nb::make_tuple(shaped(found.stars), shaped(found.expected), shaped(found.star_density),
                          shaped(found.expected_density));
}

}  // namespace

void bind_judging(nb::class_<Engine>& engine) {
    const auto or_none = nb::arg().none();
    engine.def("check", check_cells, or_none, or_none, nb::arg(), or_none)
        .def("figures", figure_rows)
        .def("sky_slices", slice_sky, or_none, nb::arg(), nb::arg(), or_none);
}

}  // namespace mws::python
