// The engine scores vectors, which it takes as the rows of an array.
#include "python/binding/engine.hpp"

#include <algorithm>
#include <array>
#include <limits>

namespace mws::python {
namespace {

Vector row_of(const Rows& rows, std::size_t row) {
    const double* const first = rows.data() + row * rows.shape(1);
    return {first, first + rows.shape(1)};
}

/// At most so many.
std::vector<Vector> batch_from(const Rows& rows, std::size_t first, std::size_t count) {
    std::vector<Vector> batch;
    while (first < rows.shape(0) && batch.size() < count) {
        batch.push_back(row_of(rows, first++));
    }
    return batch;
}

void score_rows(const Likelihood& likelihood, const Rows& rows, const Detail& detail, auto take) {
    const nb::gil_scoped_release released;
    for (std::size_t row = 0; row < rows.shape(0); row += likelihood.batch_size()) {
        std::ranges::for_each(
            likelihood.evaluate_many(batch_from(rows, row, likelihood.batch_size()), detail), take);
        likelihood.cpu().pulse();
    }
}

/// Returns the fields of a milkyway_separation.Result, but for the lists that this model lacks.
nb::dict evaluate_rows(Engine& engine, const Rows& rows, const std::string& quadrature) {
    const auto likelihood = engine.likelihood(quadrature);
    std::vector<Result> results;
    score_rows(*likelihood, rows, {}, [&](const Result& result) { results.push_back(result); });

    Vector totals(results.size());
    std::vector<std::string> warnings(results.size());
    std::ranges::transform(results, totals.begin(), &Result::search_likelihood);
    std::ranges::transform(results, warnings.begin(), &Result::warning);
    nb::dict fields;
    fields["search_likelihood"] = array_of(std::move(totals), {results.size()});
    fields["warning"] = warnings;
    const std::size_t components = likelihood->component_names().size();
    for (const auto& [name, list] : {std::pair{"integrals", &Result::integrals},
                                     {"likelihoods", &Result::likelihoods},
                                     {"expected_stars", &Result::expected_stars},
                                     {"shares", &Result::shares}}) {
        Vector values;
        for (const Result& result : results) {
            values.insert(values.end(), (result.*list).begin(), (result.*list).end());
        }
        if (values.size() == results.size() * components) {
            fields[name] = array_of(std::move(values), {results.size(), components});
        }
    }
    return fields;
}

nb::object search_likelihoods(Engine& engine, const Rows& rows, const std::string& quadrature,
                              double tolerance) {
    Vector totals;
    score_rows(*engine.likelihood(quadrature), rows, {false, tolerance},
               [&](const Result& result) { totals.push_back(result.search_likelihood); });
    return array_of(std::move(totals), {rows.shape(0)});
}

/// `score(vector, derivatives)` returns a row's value, and adds to derivatives that start at 0.
nb::tuple values_and_gradients(const Rows& rows, auto score) {
    Vector values(rows.shape(0));
    Vector derivatives(rows.size());
    without_gil([&] {
        for (std::size_t row = 0; row < rows.shape(0); ++row) {
            values[row] = score(row_of(rows, row),
                                std::span(derivatives).subspan(row * rows.shape(1), rows.shape(1)));
        }
    });
    return nb::make_tuple(array_of(std::move(values), {rows.shape(0)}),
                          array_of(std::move(derivatives), {rows.shape(0), rows.shape(1)}));
}

nb::tuple log_likelihoods(Engine& engine, const Rows& rows, double tolerance, bool with_priors) {
    const auto likelihood = engine.likelihood();
    const double scale = likelihood->log_scale();
    std::vector<Gradient> batch;
    std::size_t row = 0;
    return values_and_gradients(rows, [&](const Vector& vector, std::span<double> derivatives) {
        if (const std::size_t size = likelihood->batch_size(); rows.shape(0) == 1) {
            batch = {likelihood->gradient(vector, tolerance)};
        } else if (row % size == 0) {
            batch = likelihood->gradient_many(batch_from(rows, row, size), tolerance);
        }
        const Gradient& gradient = batch[row++ % likelihood->batch_size()];
        if (gradient.result.failed()) {
            return -std::numeric_limits<double>::infinity();
        }
        std::ranges::transform(gradient.derivatives, derivatives.begin(),
                               [&](double derivative) { return scale * derivative; });
        return scale * gradient.result.search_likelihood +
               (with_priors ? likelihood->log_prior(vector, derivatives) : 0);
    });
}

nb::tuple log_priors(Engine& engine, const Rows& rows) {
    return values_and_gradients(
        rows, std::bind_front(&Likelihood::log_prior, &engine.model().likelihood()));
}

nb::object star_memberships(Engine& engine, const Vector& vector) {
    const auto likelihood = engine.likelihood();
    return array_of(without_gil([&] { return likelihood->memberships(vector); }),
                    {likelihood->star_count(), likelihood->component_names().size()});
}

/// A forked child that lets go of it does nothing. It has none of a pool's threads to wait for, and
/// must not call a driver.
template <class Held>
std::shared_ptr<Held> freed_only_here(const std::shared_ptr<Held>& held) {
    return {held.get(),
            [kept = new std::shared_ptr(held), creator = platform::process_id()](auto*) {
                if (platform::process_id() == creator) {
                    delete kept;
                }
            }};
}

Device checked_device(Engine& engine, std::optional<std::size_t> platform,
                      std::optional<std::size_t> number, bool takes_all_work) {
    const Likelihood& own = engine.model().likelihood();
    const auto watched = own.cpu().watched(on_ctrl_c());
    return without_gil([&] {
        Device device = open_device(own, platform, number, takes_all_work);
        std::ignore = own.computed_with({.cpu = watched, .device = device.backend})->check_device();
        device.backend = freed_only_here(device.backend);
        return device;
    });
}

/// A density function's globals may hold its survey. The garbage collector can free that cycle only
/// if it sees the engine's reference.
int traverse_engine(PyObject* self, visitproc visit, void* arg) {
    Py_VISIT(Py_TYPE(self));
    if (nb::inst_ready(self)) {
        Py_VISIT(nb::inst_ptr<Engine>(self)->description().ptr());
    }
    return 0;
}

}  // namespace

Cpu fork_safe_cpu(const std::optional<std::string>& path, std::optional<unsigned> threads) {
    const kernels::CpuPath& chosen =
        path ? kernels::choose_cpu_path({&*path, 1}) : kernels::choose_cpu_path();
    return freed_only_here(
        std::make_shared<kernels::CpuBackend>(chosen, threads.value_or(available_cores())));
}

Engine::Engine(Maker make, nb::object description, Cpu cpu,
               std::shared_ptr<kernels::Backend> device)
    : make_(std::move(make)),
      description_(std::move(description)),
      model_(make_(description_, {.cpu = std::move(cpu), .device = std::move(device)})) {}

Engine Engine::with_model(nb::object description, const Device* device) {
    return {
        make_, std::move(description), model().likelihood().settings().cpu,
        device != nullptr && device->process == platform::process_id() ? device->backend : nullptr};
}

Engine Engine::for_sampling(const Rows& likely, const Rows& ranges) {
    std::vector<Interval> intervals;
    intervals.reserve(ranges.shape(0));
    for (std::size_t row = 0; row < ranges.shape(0); ++row) {
        intervals.push_back({ranges(row, 0), ranges(row, 1)});
    }
    const std::unique_ptr<Likelihood> own = likelihood();
    Engine other = *this;
    other.sampled_ = without_gil([&] {
        return own->for_sampling(batch_from(likely, 0, likely.shape(0)), intervals)
            ->computed_with(model_->likelihood().settings());
    });
    return other;
}

const FitModel& Engine::model() {
    if (process_ != platform::process_id()) {
        kernels::CpuBackend& cpu = model_->likelihood().cpu();
        model_ = make_(description_,
                       {.cpu = fork_safe_cpu(std::string(cpu.path().name), cpu.pool().size())});
        process_ = platform::process_id();
    }
    return *model_;
}

std::unique_ptr<Likelihood> Engine::likelihood(const std::string& quadrature) {
    const Likelihood& own = model().likelihood();
    return (sampled_ ? *sampled_ : own)
        .computed_with(
            {quadrature_named(quadrature), own.cpu().watched(on_ctrl_c()), own.settings().device});
}

void bind_engine(nb::module_& module) {
    module.attr("FAILED_LIKELIHOOD") = failed_likelihood;
    module.attr("EXACT_TOLERANCE") = exact_tolerance;
    const std::array<PyType_Slot, 2> slots{
        {{Py_tp_traverse, reinterpret_cast<void*>(traverse_engine)}, {}}};
    nb::class_<Engine> engine(module, "Engine", nb::type_slots(slots.data()));
    nb::class_<Device>(module, "Device").def("name", [](const Device& self) {
        return self.process == platform::process_id() ? std::optional(self.name) : std::nullopt;
    });
    module.def("list_devices", list_devices);
    engine.def("with_model", &Engine::with_model, nb::arg(), nb::arg().none())
        .def("for_sampling", &Engine::for_sampling)
        .def("open_device", checked_device, nb::arg().none(), nb::arg().none(), nb::arg())
        .def("cpu_path",
             [](Engine& self) { return std::string(self.model().likelihood().cpu().path().name); })
        .def("log_scale", [](Engine& self) { return self.model().likelihood().log_scale(); })
        .def("evaluate", evaluate_rows)
        .def("search_likelihoods", search_likelihoods)
        .def("gradients", log_likelihoods)
        .def("priors", log_priors)
        .def("memberships", star_memberships);
    bind_fitting(engine);
    bind_judging(engine);
}

}  // namespace mws::python
