// Models and their files. A model crosses the border as nested dictionaries.
#include <fmt/core.h>

#include <string_view>
#include <type_traits>

#include "python/binding/binding.hpp"
#include "separation/fit/bounds.hpp"
#include "separation/input/star_file.hpp"

namespace mws::python {
namespace {

// Each record's fields, under their names in Python. One list serves both directions.

void fields(Background& it, auto field) {
    field("weight", it.weight);
    field("q", it.q);
    field("r0", it.r0);
    field("inner", it.inner);
    field("outer", it.outer);
    field("a", it.a);
    field("b", it.b);
    field("c", it.c);
}

void fields(Stream& it, auto field) {
    field("epsilon", it.epsilon);
    field("mu", it.mu);
    field("r", it.r);
    field("theta", it.theta);
    field("phi", it.phi);
    field("sigma", it.sigma);
}

void fields(Range& it, auto field) {
    field("min", it.min);
    field("max", it.max);
    field("steps", it.steps);
}

void fields(Area& it, auto field) {
    field("magnitude", it.magnitude);
    field("mu", it.mu);
    field("nu", it.nu);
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

/// The start, and each value's min, max and whether it wraps, all as a fit would take them.
nb::tuple search_region(const nb::dict& model) {
    const auto [start, search] = parameters_of(model);
    const Bounds bounds = bounds_of(start, search);
    nb::list rows;
    for (const Bound& bound : bounds) {
        rows.append(nb::make_tuple(bound.min, bound.max, bound.wraps));
    }
    return nb::make_tuple(start_within(start, bounds, issue_warning), rows);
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
    module.def("search_region", search_region);

    module.def("read_stars", [](const std::filesystem::path& path) {
        return star_array(
            with_warnings([&](const Warn& warn) { return read_star_file(path, warn); }));
    });
    module.def("format_stars",
               [](const StarRows& stars) { return format_star_file(stars_of(stars)); });
    module.def("warn_if_outside_area", [](const std::string& name, const StarRows& stars,
                                          const nb::dict& model) {
        warn_if_outside_area(name, stars_of(stars), parameters_of(model).model, issue_warning);
    });
}

}  // namespace mws::python
