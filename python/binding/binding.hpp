// The parts of the extension share these. Its Python types are in milkyway_separation/_core.pyi.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <chrono>
#include <cstddef>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "common/error.hpp"
#include "common/pulse.hpp"
#include "separation/input/parameter_file.hpp"
#include "separation/model/survey/survey.hpp"

namespace mws::python {

namespace nb = nanobind;

template <class Shape>
using ArrayIn = nb::ndarray<const double, Shape, nb::c_contig, nb::device::cpu>;
template <class T>
using ArrayOf = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using Column = ArrayIn<nb::ndim<1>>;
using Rows = ArrayIn<nb::ndim<2>>;
using StarRows = ArrayIn<nb::shape<-1, 3>>;

/// Returns a NumPy array that owns the values.
template <class T>
nb::object array_of(std::vector<T> values, std::initializer_list<std::size_t> shape) {
    auto held = std::make_unique<std::vector<T>>(std::move(values));
    const nb::capsule owner(held.get(),
                            [](void* data) noexcept { delete static_cast<std::vector<T>*>(data); });
    return nb::cast(nb::ndarray<nb::numpy, T>(held.release()->data(), shape, owner));
}

std::vector<Star> stars_of(const StarRows& rows);
nb::object star_array(std::span<const Star> stars);

/// Returns the fields of each milkyway_separation.Parameter.
nb::list parameter_rows(const ParameterTable& table);

/// Takes a milkyway_separation.Model as nested dictionaries. Throws InputError if its structure is
/// unusable.
ParameterFile parameters_of(const nb::dict& model);

/// A description is a survey file's tables as dictionaries and lists, its masks by name, its
/// densities' functions by the name of their kind, each field's selection function or None, and its
/// KnownFiles.
survey::Survey survey_of(const nb::tuple& description);
/// Returns rows of l, b, the magnitude and the field, which is -1 for any. With `own`, the
/// spread and the weight follow.
nb::object survey_star_array(std::span<const survey::ObservedStar> stars, bool own);

/// Lets other Python threads run while `work` does. It must touch no Python object.
template <class Work>
auto without_gil(Work work) {
    const nb::gil_scoped_release released;
    return work();
}

/// Lets Ctrl-C end work that runs without the GIL.
class Interrupts {
public:
    /// Runs Python's signal handlers and throws what they raise. Returns whether it did run them:
    /// taking the GIL can mean a wait, so most calls do nothing.
    bool poll();

private:
    std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

/// Returns the pulse for one call from Python. It throws what a signal's handler raises.
inline Pulse on_ctrl_c() {
    return supervised([interrupts = Interrupts()]() mutable { interrupts.poll(); });
}

/// Issues an InputWarning on behalf of the caller of the package's function. Needs the GIL.
void issue_warning(const std::string& message);

/// Runs work that takes a Warn without the GIL. A warning may raise, so all wait for its end.
template <class Work>
auto with_warnings(Work work) {
    std::vector<std::string> messages;
    auto result = without_gil(
        [&] { return work([&](const std::string& message) { messages.push_back(message); }); });
    for (const std::string& message : messages) {
        issue_warning(message);
    }
    return result;
}

void bind_coordinates(nb::module_& module);
void bind_engine(nb::module_& module);
void bind_model(nb::module_& module);
void bind_survey(nb::module_& module);
void bind_tables(nb::module_& module);

}  // namespace mws::python
