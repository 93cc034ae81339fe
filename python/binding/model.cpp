// Workunits' models and their files. A model crosses the border as nested dictionaries.
#include <fmt/format.h>

#include <cerrno>
#include <string_view>
#include <system_error>
#include <type_traits>

#include "common/output_file.hpp"
#include "python/binding/engine.hpp"
#include "separation/fit/bounds.hpp"
#include "separation/fit/mock.hpp"
#include "separation/input/star_file.hpp"
#include "separation/search/symmetry.hpp"
#include "separation/workunit/model/schema.hpp"

namespace mws::python {
namespace {

// These list each record's fields under their names in Python. One list serves both directions.

void fields(Background& it, auto field) {
    for (const BackgroundMember& one : background_members) {
        field(one.name.data(), it.*one.member);
    }
}

void fields(Stream& it, auto field) {
    for (const auto& one : stream_fields()) {
        field(one.name.data(), it.*one.member);
    }
}

void fields(Range& it, auto field) {
    field("min", it.min);
    field("max", it.max);
    field("steps", it.steps);
}

void fields(Area& it, auto field) {
    for (const AreaSide& side : area_sides) {
        field(side.name.data(), it.*side.member);
    }
}

void fields(SearchRange& it, auto field) {
    field("min", it.min);
    field("max", it.max);
    field("step", it.step);
    field("free", it.free);
}

void fields(Model& it, auto field) {
    field("generation", it.generation);
    field("modfit", it.modfit);
    field("newbg", it.newbg);
    field("wedge", it.wedge);
    field("convolve", it.convolve);
    field("background", it.background);
    field("streams", it.streams);
    field("areas", it.areas);
}

template <class T>
concept Scalar = std::is_arithmetic_v<T> || std::is_same_v<T, std::optional<double>>;

template <class T>
concept List = requires(T list) { list.emplace_back(); };

template <class T>
void from_python(nb::handle source, std::string_view name, T& value) {
    if constexpr (std::is_same_v<T, Generation>) {
        value = generation_named(nb::str(source).c_str());
    } else if constexpr (Scalar<T>) {
        if (!nb::try_cast(source, value)) {
            throw InputError(fmt::format("{} cannot be {}", name, nb::repr(source).c_str()));
        }
    } else if constexpr (List<T>) {
        for (const nb::handle item : source) {
            from_python(item, name, value.emplace_back());
        }
    } else {
        if (!nb::isinstance<nb::dict>(source)) {
            throw InputError(fmt::format("{} cannot hold {}", name, nb::repr(source).c_str()));
        }
        fields(value, [&](const char* key, auto& field) { from_python(source[key], key, field); });
    }
}

template <class T>
nb::object to_python(T& value) {
    if constexpr (std::is_same_v<T, Generation>) {
        return nb::cast(std::string(name_of(value)));
    } else if constexpr (Scalar<T>) {
        return nb::cast(value);
    } else if constexpr (List<T>) {
        nb::list items;
        for (auto& item : value) {
            items.append(to_python(item));
        }
        return items;
    } else {
        nb::dict record;
        fields(value, [&](const char* key, auto& field) { record[key] = to_python(field); });
        return record;
    }
}

nb::object dictionary_of(ParameterFile file) {
    nb::object model = to_python(file.model);
    const std::vector<std::string> names = parameter_names(file.model);
    nb::dict search;
    for (std::size_t index = 0; index < file.search.size(); ++index) {
        if (file.search[index] != SearchRange{}) {
            search[names[index].c_str()] = to_python(file.search[index]);
        }
    }
    model["search"] = search;
    return model;
}

nb::object read_model(const std::filesystem::path& path,
                      const std::optional<std::string>& generation, bool modfit, bool newbg,
                      const std::vector<std::string>& arguments) {
    ModelOptions options{.modfit = modfit, .newbg = newbg, .script_arguments = arguments};
    if (generation) {
        options.generation = generation_named(*generation);
    }
    return dictionary_of(
        with_warnings([&](const Warn& warn) { return read_parameter_file(path, options, warn); }));
}

nb::object with_freedom(const nb::dict& model, const std::string& name, bool free) {
    ParameterFile file = parameters_of(model);
    set_free(file.search, file.model, name, free);
    return dictionary_of(std::move(file));
}

nb::object with_values(const nb::dict& model, const Vector& vector) {
    ParameterFile file = parameters_of(model);
    file.model = with_vector(file.model, vector);
    return dictionary_of(std::move(file));
}

nb::list table_rows(const nb::dict& model) {
    const ParameterFile file = parameters_of(model);
    return parameter_rows(search_table(file.model, file.search));
}

Vector fit_start(const nb::dict& model) {
    const ParameterFile file = parameters_of(model);
    return within_bounds(vector_of(file.model), search_table(file.model, file.search),
                         issue_warning);
}

nb::tuple mock_catalogue(const nb::dict& model, std::size_t count, std::uint64_t seed) {
    const ParameterFile file = parameters_of(model);
    Interrupts interrupts;
    const MockCatalogue mock = without_gil(
        [&] { return draw_mock(file.model, count, seed, [&](double) { interrupts.poll(); }); });
    std::vector<std::int64_t> components(mock.components.begin(), mock.components.end());
    return nb::make_tuple(star_array(mock.stars), array_of(std::move(components), {count}));
}

/// Returns the engine, and the warnings about its input. Those call the stars `source`.
nb::tuple workunit_engine(const nb::dict& model, const StarRows& rows, const std::string& source,
                          std::optional<unsigned> threads, const std::optional<std::string>& path) {
    const Model own = parameters_of(model).model;
    const auto stars = std::make_shared<const std::vector<Star>>(stars_of(rows));
    const Cpu cpu = fork_safe_cpu(path, threads);
    std::vector<std::string> warnings;
    const Warn warn = [&](const std::string& message) { warnings.push_back(message); };
    const Evaluator evaluator = without_gil([&] {
        Evaluator made(own, *stars, {.cpu = cpu->watched(on_ctrl_c())});
        warn_if_outside_area(source, *stars, own, warn);
        made.warn_of_misfit(warn);
        return made;
    });
    const auto make = [evaluator, stars](nb::handle description, EvaluatorSettings settings) {
        return fit_model_of(evaluator.with_settings(std::move(settings)), *stars,
                            parameters_of(nb::cast<nb::dict>(description)));
    };
    return nb::make_tuple(Engine(make, model, cpu), warnings);
}

void write_file(const std::filesystem::path& path, const nb::bytes& content) {
    try {
        OutputFile::at(path).write({content.c_str(), content.size()});
    } catch (const std::system_error& error) {
        errno = error.code().value();
        PyErr_SetFromErrnoWithFilename(PyExc_OSError, path.c_str());
        throw nb::python_error();
    }
}

}  // namespace

ParameterFile parameters_of(const nb::dict& model) {
    ParameterFile file;
    from_python(model, "the model", file.model);
    if (const Fault fault = structure_fault(file.model)) {
        throw InputError(*fault);
    }
    file.search.resize(vector_size(file.model));
    for (const auto [key, range] : nb::cast<nb::dict>(model["search"])) {
        const std::string name = nb::str(key).c_str();
        from_python(range, "search", file.search[parameter_index(file.model, name)]);
    }
    return file;
}

void bind_model(nb::module_& module) {
    module.def("read_model", read_model, nb::arg(), nb::arg().none(), nb::arg(), nb::arg(),
               nb::arg());
    module.def("format_model",
               [](const nb::dict& model) { return format_parameter_file(parameters_of(model)); });
    module.def("parameter_names",
               [](const nb::dict& model) { return parameter_names(parameters_of(model).model); });
    module.def("parameter_index", [](const nb::dict& model, const std::string& name) {
        return parameter_index(parameters_of(model).model, name);
    });
    module.def("vector_of",
               [](const nb::dict& model) { return vector_of(parameters_of(model).model); });
    module.def("with_values", with_values);
    module.def("with_freedom", with_freedom);
    module.def("table_rows", table_rows);
    module.def("fit_start", fit_start);
    module.def("mock", mock_catalogue);
    module.def("workunit_engine", workunit_engine, nb::arg(), nb::arg(), nb::arg(),
               nb::arg().none(), nb::arg().none());
    module.def("unit_of", [](const std::string& name) { return std::string(unit_of(name)); });
    module.def("write_file", write_file);

    module.def("format_stars",
               [](const StarRows& stars) { return format_star_file(stars_of(stars)); });
}

}  // namespace mws::python
