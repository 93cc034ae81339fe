#include "python/binding/script_values.hpp"

#include <bit>

#include "separation/model/sky/healpix.hpp"

namespace mws::python {
namespace {

using SharedRows = survey::Shared<survey::Rows>;
using SharedMap = survey::Shared<survey::SkyMap>;

/// Holds one of those two.
struct Data {
    std::any content;
};

Data rows_data(std::vector<std::string> titles, const Rows& rows) {
    return {SharedRows{std::make_shared<const survey::Rows>(
        survey::Rows{std::move(titles), {rows.data(), rows.data() + rows.size()}})}};
}

template <class Fill>
Data map_data(Fill fill) {
    const auto map = std::make_shared<survey::SkyMap>();
    without_gil([&] {
        fill(*map);
        map->merge();
    });
    return {SharedMap{map}};
}

Data whole_map(const ArrayOf<float>& values, std::uint32_t nside, bool nested) {
    return map_data([&](survey::SkyMap& map) {
        for (std::uint32_t pixel = 0; pixel < values.size(); ++pixel) {
            if (values(pixel) != 0) {
                map.set({std::countr_zero(nside), healpix::as_nested(pixel, nside, nested),
                         values(pixel)});
            }
        }
    });
}

/// Each cell is 4^(order + 1) + its nested number, as in a MOC.
Data map_of_cells(const ArrayOf<std::uint64_t>& cells, const ArrayOf<float>& values) {
    return map_data([&](survey::SkyMap& map) {
        for (std::size_t at = 0; at < std::min(cells.size(), values.size()); ++at) {
            const int order = static_cast<int>(std::bit_width(cells(at) | 4U) - 1) / 2 - 1;
            map.set({order, cells(at) - (std::uint64_t{4} << 2 * order), values(at)});
        }
    });
}

/// The arguments of rows_data, or of map_of_cells.
nb::tuple arrays_of(const Data& data) {
    if (const auto* const rows = std::any_cast<SharedRows>(&data.content)) {
        return nb::make_tuple((*rows)->titles,
                              array_of((*rows)->cells, {(*rows)->size(), (*rows)->titles.size()}));
    }
    std::vector<std::uint64_t> cells;
    std::vector<float> values;
    std::any_cast<SharedMap>(data.content)->for_each_pixel([&](const survey::SkyMap::Pixel& pixel) {
        cells.push_back((std::uint64_t{4} << 2 * pixel.order) + pixel.nested);
        values.push_back(pixel.value);
    });
    const std::size_t count = cells.size();
    return nb::make_tuple(array_of(std::move(cells), {count}),
                          array_of(std::move(values), {count}));
}

}  // namespace

ScriptValue script_value_of(nb::handle given) {
    if (nb::isinstance<nb::bool_>(given)) {
        return {.type = "boolean", .text = nb::cast<bool>(given) ? "true" : "false"};
    }
    if (nb::isinstance<nb::str>(given)) {
        return {.type = "string", .text = nb::cast<std::string>(given)};
    }
    if (nb::isinstance<Data>(given)) {
        return {.type = "data", .data = nb::cast<const Data&>(given).content};
    }
    if (nb::hasattr(given, "cells")) {
        return {.type = "data", .data = survey::OpenTable([given] { return python_table(given); })};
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

nb::object python_value_of(const ScriptValue& value) {
    if (value.type == "data") {
        return nb::cast(Data{value.data});
    }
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

void bind_script_values(nb::module_& module) {
    nb::class_<Data>(module, "Data").def("arrays", arrays_of);
    nb::class_<KnownFiles>(module, "KnownFiles")
        .def(nb::init())
        .def("paths", [](const KnownFiles& known) { return known.paths; });
    module.def("rows_data", rows_data);
    module.def("whole_map", whole_map);
    module.def("map_of_cells", map_of_cells);
}

}  // namespace mws::python
