// Checks, results and pictures, which take a model in a survey's terms; and starting a model.
#include "python/binding/engine.hpp"
#include "separation/fit/check.hpp"
#include "separation/fit/figures.hpp"
#include "separation/input/starter.hpp"

namespace mws::python {
namespace {

nb::tuple estimate_tuple(const Estimate& made) {
    return nb::make_tuple(SurveyEngine(made.evaluator), made.covariance, made.fitted);
}

nb::tuple check_cells(SurveyEngine& engine, std::optional<double> cell_size, double bin_width,
                      std::size_t fitted) {
    const Check found = on_engine(
        engine, [&](auto& evaluator) { return check(evaluator, {cell_size, bin_width, fitted}); });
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

nb::tuple figure_rows(SurveyEngine& engine, const std::vector<Vector>& covariance,
                      std::size_t places) {
    nb::list columns;
    for (const auto& [name, unit] : figure_columns) {
        columns.append(nb::make_tuple(std::string(name), std::string(unit)));
    }
    nb::list rows;
    for (const auto& [component, kind, along, values, errors] :
         on_engine(engine,
                   [&](auto& evaluator) { return figures_of({evaluator, covariance}, places); })) {
        rows.append(nb::make_tuple(component, kind, along, values, errors));
    }
    return nb::make_tuple(columns, rows);
}

nb::tuple slice_sky(SurveyEngine& engine, const ArrayIn<nb::shape<-1, 2>>& rows,
                    const Vector& edges, std::optional<double> cell_size) {
    std::vector<GalacticAngles> directions;
    while (directions.size() < rows.shape(0)) {
        directions.push_back({rows(directions.size(), 0), rows(directions.size(), 1)});
    }
    SkySlices found = on_engine(engine, [&](auto& evaluator) {
        return sky_slices(evaluator, directions, edges, cell_size);
    });
    const auto shaped = [&](Vector& values) {
        return array_of(std::move(values), {edges.size() - 1, directions.size()});
    };
    return nb::make_tuple(shaped(found.stars), shaped(found.expected), shaped(found.star_density),
                          shaped(found.expected_density));
}

nb::tuple start_model(const std::filesystem::path& stars, const std::filesystem::path& model,
                      const std::vector<std::string>& columns,
                      const std::optional<std::tuple<double, double>>& candle) {
    std::optional<survey::Tracer> tracer;
    if (candle) {
        tracer = {std::nullopt, std::get<0>(*candle), std::get<1>(*candle)};
    }
    const Starter made = with_warnings([&](const Warn& warn) {
        return starter_for(stars, model, columns, tracer, warn, on_ctrl_c());
    });
    return nb::make_tuple(nb::bytes(made.model.c_str()), pixel_file_beside(model),
                          nb::bytes(made.pixels.c_str()));
}

}  // namespace

void bind_judging(nb::module_& module) {
    module.def("workunit_as_survey",
               [](Engine& engine, const StarRows& stars, const Vector& vector) {
                   const Evaluator& evaluator = engine.evaluator();
                   return SurveyEngine(without_gil([&] {
                       return as_survey(evaluator.watched(on_ctrl_c()), stars_of(stars), vector)
                           .with_cpu(evaluator.settings().cpu);
                   }));
               });
    module.def("workunit_estimate",
               [](Engine& engine, const StarRows& stars, const std::string& report) {
                   const Evaluator& evaluator = engine.evaluator();
                   return estimate_tuple(with_warnings([&](const Warn& warn) {
                       Estimate made = estimate_of(evaluator.watched(on_ctrl_c()), stars_of(stars),
                                                   parse_report_json(report, "the fit"), warn);
                       made.evaluator = made.evaluator.with_cpu(evaluator.settings().cpu);
                       return made;
                   }));
               });
    module.def("survey_estimate", [](SurveyEngine& engine, const std::string& report) {
        const survey::Evaluator& evaluator = engine.evaluator();
        return estimate_tuple(with_warnings([&](const Warn& warn) {
            return estimate_of(evaluator, parse_report_json(report, "the fit"), warn);
        }));
    });
    module.def("check", check_cells, nb::arg(), nb::arg().none(), nb::arg(), nb::arg());
    module.def("figures", figure_rows);
    module.def("sky_slices", slice_sky, nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
    module.def("starter", start_model, nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
}

}  // namespace mws::python
