// The extension's entry point, and what crosses the border everywhere: stars, errors and signals.
#include <exception>

#include "python/binding/binding.hpp"
#include "separation/fit/report.hpp"
#include "separation/input/tables/formats.hpp"

namespace mws::python {
namespace {

nb::object error_class(const char* name) {
    return nb::module_::import_("milkyway_separation.errors").attr(name);
}

void translate_input_error(const std::exception_ptr& thrown, void* /*payload*/) {
    try {
        std::rethrow_exception(thrown);
    } catch (const ForeignFormat& error) {
        const nb::object type = error_class("ForeignFormat");
        const auto message = nb::steal(PyUnicode_FromFormat("%s", error.what()));
        PyErr_SetObject(type.ptr(), type(message, std::string(error.astropy_format)).ptr());
    } catch (const InputError& error) {
        // Formatting tolerates the bytes that a message may quote from a file.
        PyErr_Format(error_class("InputError").ptr(), "%s", error.what());
    } catch (const kernels::BackendError& error) {
        PyErr_Format(error_class("DeviceError").ptr(), "%s", error.what());
    }
}

/// Returns the report as the program writes it, and as the program prints it.
nb::tuple parse_report(const std::string& text, const std::string& source) {
    const FitReport report = parse_report_json(text, source);
    return nb::make_tuple(format_report_json(report), format_report_table(report));
}

/// Each report comes as its name and its JSON.
std::string compare_as_json(const std::vector<std::tuple<std::string, std::string>>& texts) {
    std::vector<NamedReport> reports;
    reports.reserve(texts.size());
    for (const auto& [source, text] : texts) {
        reports.push_back({source, parse_report_json(text, source)});
    }
    return format_ranking_json(compare_reports(std::move(reports)));
}

}  // namespace

std::vector<Star> stars_of(const StarRows& rows) {
    std::vector<Star> stars;
    stars.reserve(rows.shape(0));
    for (std::size_t row = 0; row < rows.shape(0); ++row) {
        stars.push_back({rows(row, 0), rows(row, 1), rows(row, 2)});
    }
    return stars;
}

nb::object star_array(std::span<const Star> stars) {
    std::vector<double> values;
    values.reserve(3 * stars.size());
    for (const Star& star : stars) {
        values.insert(values.end(), {star.l, star.b, star.r});
    }
    return array_of(std::move(values), {stars.size(), 3});
}

nb::list parameter_rows(const ParameterTable& table) {
    nb::list rows;
    for (const Parameter& row : table) {
        const Interval bound = row.free ? row.bound : Interval{row.value, row.value};
        rows.append(nb::make_tuple(row.name, row.component, row.unit, row.value, bound.min,
                                   bound.max, row.free, row.period, row.wraps));
    }
    return rows;
}

bool Interrupts::poll() {
    constexpr std::chrono::milliseconds period(100);
    if (std::chrono::steady_clock::now() - last_ < period) {
        return false;
    }
    const nb::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) {
        throw nb::python_error();
    }
    last_ = std::chrono::steady_clock::now();
    return true;
}

void issue_warning(const std::string& message) {
    if (PyErr_WarnFormat(error_class("InputWarning").ptr(), 2, "%s", message.c_str()) != 0) {
        throw nb::python_error();
    }
}

}  // namespace mws::python

// NOLINTNEXTLINE: the macro expands to nanobind's own code.
NB_MODULE(_core, module) {
    using namespace mws::python;
    nb::register_exception_translator(translate_input_error);
    module.attr("__version__") = MWS_VERSION;
    module.def("parse_report", parse_report);
    module.def("compare_reports", compare_as_json);
    bind_model(module);
    bind_coordinates(module);
    bind_engine(module);
    bind_survey(module);
    bind_tables(module);
}
