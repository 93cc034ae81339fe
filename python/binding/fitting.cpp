// The engine's fits and sweeps. A fit's report crosses the border as the program's JSON.
#include <tuple>

#include "python/binding/engine.hpp"
#include "separation/fit/sweep.hpp"

namespace mws::python {
namespace {

/// An option that is None keeps the value that it has in `settings`.
FitSettings fit_settings_of(const nb::dict& options, FitSettings settings) {
    const auto take = [&]<class T>(const char* name, T& value) {
        const nb::object given = options[name];
        if (!given.is_none() && !nb::try_cast(given, value)) {
            throw InputError(std::string(name) + " cannot be " + nb::repr(given).c_str());
        }
    };
    std::string strategy(name_of(settings.strategy));
    take("strategy", strategy);
    settings.strategy = strategy_named(strategy);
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

std::string fit_as_json(Engine& engine, const nb::dict& options, const nb::callable& carry_on) {
    const FitModel& model = engine.model();
    const FitSettings settings = fit_settings_of(options, model.usual_settings());
    Interrupts interrupts;
    const auto progress = [&](const FitProgress& now) {
        if (!interrupts.poll()) {
            return true;
        }
        const nb::gil_scoped_acquire gil;
        return nb::cast<bool>(
            carry_on(now.seconds, now.evaluations, now.search_likelihood, now.fraction));
    };
    return format_report_json(with_warnings([&](const Warn& warn) {
        return fit(model, settings, {.progress = progress, .warn = warn});
    }));
}

using AxisTuple = std::tuple<std::string, double, double, std::size_t>;

nb::tuple sweep_arrays(Engine& engine, const Vector& vector, const std::vector<AxisTuple>& tuples,
                       double tolerance) {
    std::vector<SweepAxis> axes;
    axes.reserve(tuples.size());
    for (const auto& [name, min, max, points] : tuples) {
        axes.push_back({name, min, max, points});
    }
    const auto likelihood = engine.likelihood();
    const auto pulse = [&](double) { likelihood->cpu().pulse(); };
    Sweep swept = without_gil([&] { return sweep(*likelihood, vector, axes, pulse, tolerance); });
    const std::size_t points = swept.search_likelihoods.size();
    return nb::make_tuple(swept.values, array_of(std::move(swept.search_likelihoods), {points}));
}

}  // namespace

void bind_fitting(nb::class_<Engine>& engine) {
    engine.def("fit", fit_as_json).def("sweep", sweep_arrays);
}

}  // namespace mws::python
