// Python's tables and the files that it names go through the program's one choice of columns.
#include <fmt/format.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>

#include <algorithm>
#include <variant>

#include "common/number.hpp"
#include "python/binding/script_values.hpp"
#include "separation/input/star_rows.hpp"
#include "separation/input/starter.hpp"
#include "separation/input/survey/survey_file.hpp"

namespace mws::python {
namespace {

/// A milkyway_separation._tables.Columns. Only the columns that are read cross the border.
class PythonTable final : public Table {
public:
    explicit PythonTable(nb::handle columns)
        : Table(nb::cast<std::string>(columns.attr("name"))),
          source_(columns),
          rows_(nb::cast<std::size_t>(columns.attr("rows"))) {
        for (auto& [title, unit] :
             nb::cast<std::vector<std::pair<std::string, std::string>>>(columns.attr("heading"))) {
            heading_.titled |= !title.empty();
            heading_.columns.push_back({title, unit});
        }
        heading_.system = nb::cast<std::string>(columns.attr("system"));
        heading_.equinox = nb::cast<std::string>(columns.attr("equinox"));
        cells_.resize(heading_.columns.size());
    }

    bool next_row() override { return place_++ < rows_; }

    std::string text(std::size_t column) override {
        const Cells& cells = fetched(column);
        const auto* const numbers = std::get_if<Vector>(&cells);
        return numbers != nullptr ? fmt::format("{}", (*numbers)[place_ - 1])
                                  : std::get<Texts>(cells)[place_ - 1];
    }

private:
    using Texts = std::vector<std::string>;
    using Cells = std::variant<std::monostate, Vector, Texts>;

    std::optional<double> read_number(std::size_t column) override {
        const auto* const numbers = std::get_if<Vector>(&fetched(column));
        return numbers != nullptr ? (*numbers)[place_ - 1] : number_in(text(column));
    }

    const Cells& fetched(std::size_t column) {
        if (std::holds_alternative<std::monostate>(cells_[column])) {
            const nb::gil_scoped_acquire gil;
            const nb::object cells = source_.attr("cells")(column);
            if (nb::isinstance<nb::list>(cells)) {
                cells_[column] = nb::cast<Texts>(cells);
            } else {
                const auto numbers = nb::cast<Column>(cells);
                cells_[column] = Vector(numbers.data(), numbers.data() + numbers.size());
            }
        }
        return cells_[column];
    }

    nb::handle source_;
    std::size_t rows_;
    std::vector<Cells> cells_;
};

/// `source` is a path, or a table in memory.
std::unique_ptr<Table> table_of(nb::handle source, const StarRequest& request) {
    if (nb::hasattr(source, "cells")) {
        return std::make_unique<PythonTable>(source);
    }
    return open_star_table(nb::cast<std::filesystem::path>(source), request);
}

/// Calls `read(table, listeners)` without the GIL. Returns its stars as `to_array` makes them, and
/// the places of the rows that were left out.
nb::tuple stars_and_gaps(nb::handle source, const StarRequest& request, auto read, auto to_array) {
    const std::unique_ptr<Table> table = table_of(source, request);
    std::vector<std::size_t> left_out;
    const auto stars = with_warnings([&, pulse = on_ctrl_c()](const Warn& warn) {
        return read(*table, {.warn = warn, .pulse = pulse, .left_out = &left_out});
    });
    const std::size_t gaps = left_out.size();
    return nb::make_tuple(to_array(stars), array_of(std::move(left_out), {gaps}));
}

nb::tuple workunit_stars(nb::handle source, const StarRequest& request) {
    return stars_and_gaps(
        source, request,
        [&](Table& table, const StarListeners& listeners) {
            return stars_in(table, request, listeners);
        },
        star_array);
}

nb::tuple read_stars(nb::handle source, const std::vector<std::string>& columns) {
    return workunit_stars(source,
                          {.columns = survey::keyed_columns(columns), .option = "`columns`"});
}

StarRequest turnoff_request(const std::map<std::string, std::string>& columns) {
    return {.model = StarRequest::Model::turnoff_survey,
            .columns = columns,
            .option = "the arguments ra, dec and g",
            .example = R"(g="dered_g")"};
}

nb::tuple read_turnoff_stars(nb::handle source, const std::map<std::string, std::string>& columns) {
    return workunit_stars(source, turnoff_request(columns));
}

/// Returns each column's title, unit and cells, for the table that read_turnoff_stars reads.
nb::list read_cells(const std::filesystem::path& path,
                    const std::map<std::string, std::string>& given) {
    const std::unique_ptr<Table> table = open_star_table(path, turnoff_request(given));
    const std::vector<TableColumn>& columns = table->heading().columns;
    std::vector<nb::list> cells(columns.size());
    while (table->next_row()) {
        for (std::size_t at = 0; at < columns.size(); ++at) {
            const std::string cell = table->text(at);
            cells[at].append(is_gap(cell) ? nb::none()
                                          : nb::object(nb::bytes(cell.data(), cell.size())));
        }
    }
    nb::list all;
    for (std::size_t at = 0; at < columns.size(); ++at) {
        all.append(nb::make_tuple(nb::bytes(columns[at].title.c_str()),
                                  nb::bytes(columns[at].unit.c_str()), cells[at]));
    }
    return all;
}

/// The table is that field's own, or else one for all the fields.
nb::tuple read_survey_stars(nb::handle source, const nb::tuple& description,
                            std::optional<std::size_t> field) {
    const survey::Survey model = survey_of(description);
    const std::span fields =
        field ? std::span(model.fields).subspan(*field, 1) : std::span(model.fields);
    StarRequest request = field ? star_request(fields[0]) : star_request(fields, {});
    // The third column of an array is a magnitude if it can be, and that of a file is a distance.
    request.untitled_magnitudes = nb::hasattr(source, "cells") && !lists_distances(fields);
    const bool own = std::ranges::any_of(model.fields, [](const survey::Field& one) {
        return std::ranges::any_of(survey::own_star_columns,
                                   [&](const char* key) { return one.columns.contains(key); });
    });
    return stars_and_gaps(
        source, request,
        [&](Table& table, const StarListeners& listeners) {
            return stars_in(table, fields, request, listeners);
        },
        [&](const auto& stars) { return survey_star_array(stars, own); });
}

/// `candle` has the numbers of the program's --tracer, and none for turnoff stars.
nb::tuple start_model(nb::handle source, const std::filesystem::path& model,
                      const std::vector<std::string>& columns,
                      const std::optional<Vector>& candle) {
    std::optional<survey::Tracer> tracer;
    if (candle) {
        tracer = candle->empty() ? survey::Tracer{}
                 : candle->size() == 1
                     ? plain_distances(candle->front())
                     : survey::Tracer{std::nullopt, candle->front(), candle->back()};
    }
    const StarRequest request = starter_request(columns, tracer);
    const std::unique_ptr<Table> table = table_of(source, request);
    const Starter made = with_warnings([&, pulse = on_ctrl_c()](const Warn& warn) {
        return starter_for(*table, model, request, tracer, {.warn = warn, .pulse = pulse});
    });
    require_no_loss(made, model);
    return nb::make_tuple(nb::bytes(made.model.c_str()), pixel_file_beside(model),
                          nb::bytes(made.pixels.c_str()));
}

}  // namespace

std::unique_ptr<Table> python_table(nb::handle columns) {
    return std::make_unique<PythonTable>(columns);
}

void bind_tables(nb::module_& module) {
    module.def("read_stars", read_stars);
    module.def("read_turnoff_stars", read_turnoff_stars);
    module.def("read_cells", read_cells);
    module.def("read_survey_stars", read_survey_stars, nb::arg(), nb::arg(), nb::arg().none());
    module.def("starter", start_model, nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
}

}  // namespace mws::python
