// Surveys: their descriptions, files, mocks and engines.
#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>

#include <algorithm>
#include <cmath>

#include "python/binding/engine.hpp"
#include "python/binding/script_values.hpp"
#include "separation/fit/survey/fit.hpp"
#include "separation/fit/survey/mock.hpp"
#include "separation/model/parameters/values.hpp"

namespace mws::python {
namespace {

/// The library calls it on any thread, without the GIL. It only borrows the function from the
/// description, because the garbage collector cannot see what the library holds.
survey::DensityFunction density_function_of(nb::handle function) {
    return [function](std::span<const double> values, std::span<const Vec3> points,
                      std::span<double> out) {
        Vector axes(3 * points.size());
        for (std::size_t at = 0; at < points.size(); ++at) {
            axes[at] = points[at].x;
            axes[points.size() + at] = points[at].y;
            axes[2 * points.size() + at] = points[at].z;
        }
        const nb::gil_scoped_acquire gil;
        const auto densities = nb::cast<Column>(function(
            array_of(std::move(axes), {3, points.size()}), Vector(values.begin(), values.end())));
        std::copy_n(densities.data(), out.size(), out.begin());
    };
}

/// It borrows the user's function as that does. `select` calls it, and checks what it gives.
survey::SelectionFactor selection_factor_of(nb::handle select, nb::handle function) {
    const auto multiply = [=](const survey::SelectionPoints& points, std::span<double> shares) {
        Vector columns(3 * shares.size());
        for (std::size_t line = 0, at = 0; line < points.directions.size(); ++line) {
            for (const auto [l, b] = galactic_angles(points.directions[line]);
                 at < points.ends[line]; ++at) {
                columns[at] = l;
                columns[shares.size() + at] = b;
                columns[2 * shares.size() + at] = points.magnitudes[at];
            }
        }
        const nb::gil_scoped_acquire gil;
        const auto found =
            nb::cast<Column>(select(function, array_of(std::move(columns), {3, shares.size()})));
        std::transform(shares.begin(), shares.end(), found.data(), shares.begin(),
                       std::multiplies{});
    };
    return {.multiply = multiply, .dear = true, .key = "selection"};
}

nb::object plain_tables(const survey::Survey& model) {
    return python_value_of(tables_of(without_usual_bounds(model), "."));
}

/// Returns the tables, each field's pixels or None, and the files that the footprints came from.
nb::tuple read_survey(const std::filesystem::path& path) {
    std::vector<std::filesystem::path> files;
    const survey::Sources sources{
        .resolve = [&](const std::string& name) { return files.emplace_back(name); }};
    const survey::Survey model = with_warnings(
        [&](const Warn& warn) { return survey::read_survey_file(absolute(path), warn, sources); });
    nb::list masks;
    for (const survey::Field& field : model.fields) {
        const auto& pixels = field.footprint.pixels;
        masks.append(pixels ? array_of(*pixels, {pixels->size()}) : nb::none());
    }
    // A model may be saved over its own file.
    std::erase(files, absolute(path));
    return nb::make_tuple(plain_tables(model), masks, files);
}

nb::tuple survey_mock(const nb::tuple& description, std::optional<std::size_t> count,
                      std::uint64_t seed, std::optional<unsigned> threads) {
    const survey::Survey model = survey_of(description);
    Interrupts interrupts;
    const survey::Mock mock = without_gil([&] {
        return draw_mock(model, count, seed, *fork_safe_cpu(std::nullopt, threads),
                         [&](double) { interrupts.poll(); });
    });
    return nb::make_tuple(
        survey_star_array(mock.stars, false),
        array_of(std::vector<std::int64_t>(mock.components.begin(), mock.components.end()),
                 {mock.components.size()}));
}

/// Returns the engine, the places and the fields of the stars that count, and what was left out.
nb::tuple survey_engine(const nb::tuple& description, const Rows& rows,
                        std::optional<unsigned> threads, const std::optional<std::string>& path) {
    std::vector<survey::ObservedStar> stars;
    stars.reserve(rows.shape(0));
    for (std::size_t row = 0; row < rows.shape(0); ++row) {
        stars.push_back({rows(row, 0), rows(row, 1), rows(row, 2),
                         rows(row, 3) < 0 ? survey::ObservedStar::any_field
                                          : static_cast<std::uint32_t>(rows(row, 3))});
        if (rows.shape(1) > 4) {
            stars.back().spread = static_cast<float>(rows(row, 4));
            stars.back().weight = static_cast<float>(rows(row, 5));
        }
    }
    const survey::Survey model = survey_of(description);
    const Cpu cpu = fork_safe_cpu(path, threads);
    const survey::Evaluator evaluator = with_warnings([&](const Warn& warn) {
        survey::Evaluator made(model, stars, cpu->watched(on_ctrl_c()));
        made.warn_of_misfit(warn);
        return made;
    });
    const auto make = [evaluator](nb::handle other_model, EvaluatorSettings settings) {
        return fit_model_of(evaluator.with_settings(std::move(settings))
                                .with_model(survey_of(nb::cast<nb::tuple>(other_model))));
    };
    return nb::make_tuple(
        Engine(make, description, cpu), array_of(evaluator.kept(), {evaluator.star_count()}),
        array_of(evaluator.kept_fields(), {evaluator.star_count()}), evaluator.left_out());
}

using Bounds = std::map<std::string, std::pair<std::optional<double>, std::optional<double>>>;

nb::object survey_with(const nb::tuple& description, const Vector& vector, const Bounds& bounds,
                       const std::vector<std::pair<std::string, bool>>& freedoms) {
    survey::Survey model = with_vector(survey_of(description), vector);
    std::vector<survey::Value*> values;
    for_each_value(model,
                   [&](auto&, auto&, auto, survey::Value& value) { values.push_back(&value); });
    for (const auto& [name, range] : bounds) {
        survey::Value& value = *values[row_named(parameter_table(model), name)];
        std::tie(value.min, value.max) = range;
    }
    for (const auto& [name, free] : freedoms) {
        set_free(model, name, free);
    }
    return plain_tables(model);
}

}  // namespace

survey::Survey survey_of(const nb::tuple& description) {
    survey::Sources sources;
    auto& known = nb::cast<KnownFiles&>(description[4]);
    sources.known = known.files;
    sources.resolve = [&](const std::string& name) {
        if (std::ranges::count(known.paths, std::filesystem::path(name)) == 0) {
            known.paths.emplace_back(name);
        }
        return std::filesystem::path(name);
    };
    for (const auto& [name, pixels] :
         nb::cast<std::map<std::string, ArrayOf<std::uint32_t>>>(description[1])) {
        sources.masks[name] = std::make_shared<const std::vector<std::uint32_t>>(
            pixels.data(), pixels.data() + pixels.size());
    }
    for (const auto [name, parts] : nb::cast<nb::dict>(description[2])) {
        sources.kinds.push_back(survey::function_kind(
            nb::cast<std::string>(name), nb::cast<std::vector<std::string>>(parts[0]),
            density_function_of(nb::object(parts[1])), nb::cast<double>(parts[2])));
    }
    survey::Survey model = survey::survey_from(
        {"the survey", "", script_value_of(nb::object(description[0]))}, "", sources);
    for (std::size_t field = 0; const nb::handle entry : description[3]) {
        if (!entry.is_none()) {
            model.fields.at(field).factors.push_back(
                selection_factor_of(nb::object(entry[0]), nb::object(entry[1])));
        }
        ++field;
    }
    return model;
}

nb::object survey_star_array(std::span<const survey::ObservedStar> stars, bool own) {
    const std::size_t width = own ? 6 : 4;
    Vector values;
    values.reserve(width * stars.size());
    for (const auto& [l, b, magnitude, field, spread, weight] : stars) {
        const std::array<double, 6> row{
            l,      b,     magnitude, field == survey::ObservedStar::any_field ? -1.0 : field,
            spread, weight};
        values.insert(values.end(), row.begin(), row.begin() + static_cast<std::ptrdiff_t>(width));
    }
    return array_of(std::move(values), {stars.size(), width});
}

void bind_survey(nb::module_& module) {
    module.def("is_survey", [](const std::filesystem::path& path) {
        return std::holds_alternative<survey::Survey>(
            read_model_file(path, {}, [](const std::string&) {}));
    });
    module.def("read_survey", read_survey);
    module.def("survey_mock", survey_mock, nb::arg(), nb::arg().none(), nb::arg(),
               nb::arg().none());
    module.def("format_survey",
               [](const nb::tuple& description, const std::filesystem::path& folder,
                  const survey::WriteTable& write) {
                   return format_survey_file(survey_of(description), folder, write, false);
               });
    module.def("survey_tracers", [](const nb::tuple& description) {
        std::vector<std::tuple<std::string, double, double, bool>> tracers;
        for (const survey::Survey model = survey_of(description);
             const survey::Field& field : model.fields) {
            const survey::Tracer& own = field.tracer;
            tracers.emplace_back(
                tracer_name(model, tracers.size()), own.absolute_magnitude,
                own.fitted_magnitude ? own.fitted_magnitude->value : own.absolute_magnitude,
                own.distances_only);
        }
        return tracers;
    });
    bind_script_values(module);
    module.def("survey_rows", [](const nb::tuple& description) {
        return parameter_rows(parameter_table(survey_of(description)));
    });
    module.def("survey_with", survey_with);
    module.def("survey_engine", survey_engine, nb::arg(), nb::arg(), nb::arg().none(),
               nb::arg().none());
    module.def("fitted_survey", [](const nb::tuple& description, const std::string& report) {
        return plain_tables(
            fitted_survey(survey_of(description), parse_report_json(report, "the fit")));
    });
}

}  // namespace mws::python
