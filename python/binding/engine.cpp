// Scoring vectors. Each function takes one vector a row.
#include "python/binding/engine.hpp"

#include <unistd.h>

#include <algorithm>

namespace mws::python {
namespace {

/// A forked child has none of the pool's threads, and would wait for them for ever if it destroyed
/// the pool.
EvaluatorSettings fork_safe_settings(const kernels::CpuPath& path, unsigned threads) {
    const auto destroy = [creator = getpid()](kernels::CpuBackend* cpu) {
        if (getpid() == creator) {
            delete cpu;
        }
    };
    return {.cpu = {new kernels::CpuBackend(path, threads), destroy}};
}

Evaluator make_evaluator(const Model& model, const StarRows& stars, unsigned threads,
                         const std::optional<std::string>& path) {
    const kernels::CpuPath& chosen =
        path ? kernels::choose_cpu_path({&*path, 1}) : kernels::choose_cpu_path();
    const EvaluatorSettings settings = fork_safe_settings(chosen, threads);
    return without_gil([&] {
        return Evaluator(model, stars_of(stars), {.cpu = settings.cpu->watched(on_ctrl_c())})
            .with_settings(settings);
    });
}

Vector row_of(const Rows& rows, std::size_t row) {
    const double* const first = rows.data() + row * rows.shape(1);
    return {first, first + rows.shape(1)};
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
    std::vector<double> totals;
    std::vector<double> integrals;
    std::vector<double> likelihoods;
    std::vector<std::string> warnings;
    const auto take = [&](const Result& result) {
        totals.push_back(result.search_likelihood);
        integrals.insert(integrals.end(), result.integrals.begin(), result.integrals.end());
        likelihoods.insert(likelihoods.end(), result.likelihoods.begin(), result.likelihoods.end());
        warnings.push_back(result.warning);
    };
    without_gil([&] { score_rows(evaluator, rows, {}, take); });
    const std::size_t count = rows.shape(0);
    const std::size_t components = 1 + evaluator.model().streams.size();
    return nb::make_tuple(array_of(std::move(totals), {count}),
                          array_of(std::move(integrals), {count, components}),
                          array_of(std::move(likelihoods), {count, components}), warnings);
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

Engine::Engine(const nb::dict& model, const StarRows& stars, std::optional<unsigned> threads,
               const std::optional<std::string>& path)
    : process_(getpid()),
      evaluator_(make_evaluator(parameters_of(model).model, stars,
                                threads.value_or(available_cores()), path)) {}

const Evaluator& Engine::evaluator() {
    if (process_ != getpid()) {
        kernels::CpuBackend& inherited = *evaluator_.settings().cpu;
        evaluator_ =
            evaluator_.with_settings(fork_safe_settings(inherited.path(), inherited.pool().size()));
        process_ = getpid();
    }
    return evaluator_;
}

void bind_engine(nb::module_& module) {
    module.attr("FAILED_LIKELIHOOD") = failed_likelihood;
    nb::class_<Engine>(module, "Engine")
        .def(nb::init<const nb::dict&, const StarRows&, std::optional<unsigned>,
                      const std::optional<std::string>&>(),
             nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none())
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
