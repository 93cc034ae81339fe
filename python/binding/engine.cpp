// Scoring vectors. Each function takes one vector a row.
#include "python/binding/engine.hpp"

#include <algorithm>

namespace mws::python {
namespace {

Engine make_engine(const nb::dict& model, const StarRows& stars, std::optional<unsigned> threads,
                   const std::optional<std::string>& path) {
    const Model own = parameters_of(model).model;
    const auto cpu = fork_safe_cpu(path, threads);
    return Engine(without_gil([&] {
        return Evaluator(own, stars_of(stars), {.cpu = cpu->watched(on_ctrl_c())})
            .with_settings({.cpu = cpu});
    }));
}

void score_rows(const Evaluator& evaluator, const Rows& rows, const Detail& detail, auto take) {
    for (std::size_t row = 0; row < rows.shape(0); evaluator.settings().cpu->pulse()) {
        std::vector<Vector> batch;
        while (row < rows.shape(0) && batch.size() < evaluator.batch_size()) {
            batch.push_back(row_of(rows, row++));
        }
        std::ranges::for_each(evaluator.evaluate_many(batch, detail), take);
    }
}

nb::tuple evaluate_rows(Engine& engine, const Rows& rows, const std::string& quadrature) {
    const Evaluator evaluator =
        engine.evaluator()
            .with_settings({quadrature_named(quadrature), engine.evaluator().settings().cpu})
            .watched(on_ctrl_c());
    std::vector<Result> results;
    without_gil([&] {
        score_rows(evaluator, rows, {}, [&](const Result& result) { results.push_back(result); });
    });
    return result_arrays(results, 1 + evaluator.model().streams.size());
}

nb::object search_likelihoods(Engine& engine, const Rows& rows, double tolerance) {
    const Evaluator evaluator = engine.evaluator().watched(on_ctrl_c());
    std::vector<double> totals;
    without_gil([&] {
        score_rows(evaluator, rows, {false, tolerance},
                   [&](const Result& result) { totals.push_back(result.search_likelihood); });
    });
    return array_of(std::move(totals), {rows.shape(0)});
}

nb::tuple gradients(Engine& engine, const Rows& rows, double tolerance) {
    const Evaluator evaluator = engine.evaluator().watched(on_ctrl_c());
    std::vector<double> totals;
    std::vector<double> derivatives;
    without_gil([&] {
        for (std::size_t row = 0; row < rows.shape(0); ++row) {
            const Gradient gradient = evaluator.gradient(row_of(rows, row), tolerance);
            totals.push_back(gradient.result.search_likelihood);
            derivatives.insert(derivatives.end(), gradient.derivatives.begin(),
                               gradient.derivatives.end());
        }
    });
    return nb::make_tuple(array_of(std::move(totals), {rows.shape(0)}),
                          array_of(std::move(derivatives), {rows.shape(0), rows.shape(1)}));
}

nb::object star_memberships(Engine& engine, const Vector& vector) {
    const Evaluator evaluator = engine.evaluator().watched(on_ctrl_c());
    std::vector<double> probabilities = without_gil([&] {
        return evaluator.memberships(vector,
                                     evaluator.evaluate(vector, {.component_likelihoods = false}));
    });
    return array_of(std::move(probabilities),
                    {evaluator.star_count(), 1 + evaluator.model().streams.size()});
}

}  // namespace

std::shared_ptr<kernels::CpuBackend> fork_safe_cpu(const std::optional<std::string>& path,
                                                   std::optional<unsigned> threads) {
    const kernels::CpuPath& chosen =
        path ? kernels::choose_cpu_path({&*path, 1}) : kernels::choose_cpu_path();
    return {new kernels::CpuBackend(chosen, threads.value_or(available_cores())),
            [creator = platform::process_id()](kernels::CpuBackend* cpu) {
                if (platform::process_id() == creator) {
                    delete cpu;
                }
            }};
}

Evaluator with_new_threads(const Evaluator& evaluator) {
    kernels::CpuBackend& cpu = *evaluator.settings().cpu;
    return evaluator.with_settings(
        {.cpu = fork_safe_cpu(std::string(cpu.path().name), cpu.pool().size())});
}

survey::Evaluator with_new_threads(const survey::Evaluator& evaluator) {
    return evaluator.with_cpu(
        fork_safe_cpu(std::string(evaluator.cpu().path().name), evaluator.cpu().pool().size()));
}

Vector row_of(const Rows& rows, std::size_t row) {
    const double* const first = rows.data() + row * rows.shape(1);
    return {first, first + rows.shape(1)};
}

nb::tuple result_arrays(const std::vector<Result>& results, std::size_t components) {
    std::vector<double> totals;
    std::vector<double> integrals;
    std::vector<double> likelihoods;
    std::vector<std::string> warnings;
    for (const Result& result : results) {
        totals.push_back(result.search_likelihood);
        integrals.insert(integrals.end(), result.integrals.begin(), result.integrals.end());
        likelihoods.insert(likelihoods.end(), result.likelihoods.begin(), result.likelihoods.end());
        warnings.push_back(result.warning);
    }
    return nb::make_tuple(array_of(std::move(totals), {results.size()}),
                          array_of(std::move(integrals), {results.size(), components}),
                          array_of(std::move(likelihoods), {results.size(), components}), warnings);
}

void bind_engine(nb::module_& module) {
    module.attr("FAILED_LIKELIHOOD") = failed_likelihood;
    module.def("engine", make_engine, nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none());
    nb::class_<Engine>(module, "Engine")
        .def("cpu_path",
             [](Engine& engine) {
                 return std::string(engine.evaluator().settings().cpu->path().name);
             })
        .def("warn_of_misfit",
             [](Engine& engine) { engine.evaluator().warn_of_misfit(issue_warning); })
        .def("evaluate", evaluate_rows)
        .def("search_likelihoods", search_likelihoods)
        .def("gradients", gradients)
        .def("memberships", star_memberships);
}

}  // namespace mws::python
