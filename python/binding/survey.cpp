// Surveys: their descriptions, files, mocks and engines.
#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>

#include <cmath>

#include "python/binding/engine.hpp"
#include "separation/fit/survey/fit.hpp"
#include "separation/fit/survey/mock.hpp"
#include "separation/input/script_tables.hpp"
#include "separation/model/parameters/values.hpp"

namespace mws::python {
namespace {

using SurveyRows = ArrayIn<nb::shape<-1, 4>>;
using Pixels = nb::ndarray<const std::uint32_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

ScriptValue script_value_of(nb::handle given) {
    if (nb::isinstance<nb::bool_>(given)) {
        return {.type = "boolean", .text = nb::cast<bool>(given) ? "true" : "false"};
    }
    if (nb::isinstance<nb::str>(given)) {
        return {.type = "string", .text = nb::cast<std::string>(given)};
    }
    ScriptValue table{"table"};
    if (nb::isinstance<nb::dict>(given)) {
        for (const auto [key, value] : nb::borrow<nb::dict>(given)) {
            table.fields.emplace(nb::str(key).c_str(), script_value_of(value));
        }
    } else if (nb::isinstance<nb::list>(given)) {
        for (const nb::handle item : given) {
            table.items.push_back(script_value_of(item));
        }
    } else if (double number = 0; nb::try_cast(given, number)) {
        return {"number", number};
    } else {
        return {nb::inst_name(given).c_str()};
    }
    return table;
}

/// A value with keys has its number under "value".
nb::object python_value_of(const ScriptValue& value) {
    if (value.type != "table") {
        return value.number             ? nb::cast(*value.number)
               : value.type == "string" ? nb::cast(value.text)
                                        : nb::cast(value.text == "true");
    }
    nb::list items;
    nb::dict fields;
    for (const ScriptValue& item : value.items) {
        items.append(python_value_of(item));
        fields["value"] = python_value_of(item);
    }
    for (const auto* entry : survey::in_order(value)) {
        fields[entry->first.c_str()] = python_value_of(entry->second);
    }
    return value.fields.empty() ? nb::object(items) : fields;
}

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
        survey_star_array(mock.stars),
        array_of(std::vector<std::int64_t>(mock.components.begin(), mock.components.end()),
                 {mock.components.size()}));
}

/// Returns the engine, the places and the fields of the stars that count, and what was left out.
nb::tuple survey_engine(const nb::tuple& description, const SurveyRows& rows,
                        std::optional<unsigned> threads, const std::optional<std::string>& path) {
    std::vector<survey::ObservedStar> stars;
    stars.reserve(rows.shape(0));
    for (std::size_t row = 0; row < rows.shape(0); ++row) {
        stars.push_back({rows(row, 0), rows(row, 1), rows(row, 2),
                         rows(row, 3) < 0 ? survey::ObservedStar::any_field
                                          : static_cast<std::uint32_t>(rows(row, 3))});
    }
    const survey::Survey model = survey_of(description);
    const Cpu cpu = fork_safe_cpu(path, threads);
    const survey::Evaluator evaluator = with_warnings([&](const Warn& warn) {
        survey::Evaluator made(model, stars, cpu->watched(on_ctrl_c()));
        made.warn_of_misfit(warn);
        return made;
    });
    const auto make = [evaluator](nb::handle other_model, Cpu other_cpu) {
        return fit_model_of(evaluator.with_cpu(std::move(other_cpu))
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
    for (const auto& [name, pixels] : nb::cast<std::map<std::string, Pixels>>(description[1])) {
        sources.masks[name] = std::make_shared<const std::vector<std::uint32_t>>(
            pixels.data(), pixels.data() + pixels.size());
    }
    for (const auto [name, parts] : nb::cast<nb::dict>(description[2])) {
        sources.kinds.push_back(survey::function_kind(
            nb::cast<std::string>(name), nb::cast<std::vector<std::string>>(parts[0]),
            density_function_of(nb::object(parts[1])), nb::cast<double>(parts[2])));
    }
    return survey::survey_from({"the survey", "", script_value_of(nb::object(description[0]))}, "",
                               sources);
}

nb::object survey_star_array(std::span<const survey::ObservedStar> stars) {
    Vector values;
    values.reserve(4 * stars.size());
    for (const auto& [l, b, magnitude, field] : stars) {
        values.insert(values.end(),
                      {l, b, magnitude, field == survey::ObservedStar::any_field ? -1.0 : field});
    }
    return array_of(std::move(values), {stars.size(), 4});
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
               [](const nb::tuple& description, const std::filesystem::path& folder) {
                   return format_survey_file(survey_of(description), folder);
               });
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
