// Fits, sweeps and mock catalogues. A fit's report crosses the border as the program's JSON.
#include <cstdint>

#include "python/binding/engine.hpp"
#include "separation/fit/fit.hpp"
#include "separation/fit/mock.hpp"

namespace mws::python {
namespace {

/// `model` is the engine's, with the fit's start and bounds.
std::string fit_as_json(Engine& engine, const StarRows& stars, const nb::dict& model,
                        const nb::dict& options, const nb::callable& carry_on) {
    const ParameterFile file = parameters_of(model);
    FitSettings settings = fit_settings_of(options);
    settings.start = vector_of(file.model);
    const Evaluator& evaluator = engine.evaluator();
    return format_report_json(with_warnings([&](const Warn& warn) {
        return fit(evaluator, stars_of(stars), file.search, settings,
                   {.progress = progress_of(carry_on), .warn = warn});
    }));
}

nb::tuple mock_catalogue(const nb::dict& model, std::size_t count, std::uint64_t seed) {
    const ParameterFile file = parameters_of(model);
    Interrupts interrupts;
    const MockCatalogue mock = without_gil(
        [&] { return draw_mock(file.model, count, seed, [&](double) { interrupts.poll(); }); });
    std::vector<std::int64_t> components(mock.components.begin(), mock.components.end());
    return nb::make_tuple(star_array(mock.stars), array_of(std::move(components), {count}));
}

}  // namespace

FitSettings fit_settings_of(const nb::dict& options, FitSettings settings) {
    const auto take = [&]<class T>(const char* name, T& value) {
        const nb::object given = options.get(name, nb::none());
        if (!given.is_none() && !nb::try_cast(given, value)) {
            throw InputError(std::string(name) + " cannot be " + nb::repr(given).c_str());
        }
    };
    settings.strategy = strategy_named(nb::str(options["strategy"]).c_str());
    take("seed", settings.seed);
    take("time_limit", settings.time_limit);
    take("max_evaluations", settings.max_evaluations);
    take("patience", settings.patience);
    take("max_free", settings.max_free);
    std::optional<std::tuple<std::size_t, std::size_t>> streams;
    take("streams", streams);
    if (streams) {
        settings.streams = std::make_from_tuple<StreamCounts>(*streams);
    }
    return settings;
}

std::function<bool(const FitProgress&)> progress_of(const nb::callable& carry_on) {
    return [&carry_on, interrupts = Interrupts()](const FitProgress& now) mutable {
        if (!interrupts.poll()) {
            return true;
        }
        const nb::gil_scoped_acquire gil;
        return nb::cast<bool>(
            carry_on(now.seconds, now.evaluations, now.search_likelihood, now.fraction));
    };
}

void bind_fitting(nb::module_& module) {
    module.def("fit", fit_as_json);
    module.def("sweep", [](Engine& engine, const Vector& vector, const std::vector<AxisTuple>& axes,
                           double tolerance) {
        return sweep_arrays(engine.evaluator(), vector, axes, tolerance);
    });
    module.def("mock", mock_catalogue);
    module.def("parse_report", [](const std::string& text, const std::string& source) {
        const FitReport report = parse_report_json(text, source);
        return nb::make_tuple(format_report_json(report), format_report_table(report));
    });
}

}  // namespace mws::python
