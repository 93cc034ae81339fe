// Times a survey's evaluations on one thread, and compares them with the direct sums.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <exception>

#include "bench/near_vectors.hpp"
#include "bench/timing.hpp"
#include "separation/input/survey/survey_file.hpp"
#include "separation/likelihood/clumps/term.hpp"
#include "separation/likelihood/survey/evaluator.hpp"
#include "separation/model/parameters/values.hpp"

namespace {

using mws::report_time;

void describe(const mws::survey::TracerPlan& plan) {
    constexpr std::size_t block = mws::kernels::LineValues::size;
    const std::size_t lines = block * plan.population->lattice->blocks();
    std::size_t leaves = 0;
    std::size_t nodes = 0;
    for (std::size_t at = 0; at < plan.branches.size(); ++at) {
        if (plan.branches[at].end == at + 1) {
            ++leaves;
            nodes += lines *
                     plan.population->depths.magnitudes(plan.branches[at].magnitude_level).size();
        }
    }
    std::uint64_t rows = 0;
    for (const auto& part : plan.lattice_parts) {
        rows += part.run.count;
    }
    std::uint64_t integral_rows = 0;
    for (const auto& part : plan.integrals) {
        integral_rows += rows_in(plan.runs_of(part));
    }
    fmt::print("Lattice: {} branches, {} lines, {} nodes, {} parts, {} points\n",
               plan.branches.size(), leaves * lines, nodes, plan.lattice_parts.size(),
               lines * rows);
    fmt::print(
        "Beside it: {} lines and {} points of integrals, {} blocks of stars with {} rules; {} "
        "tasks\n",
        block * plan.integrals.size(), block * integral_rows, plan.star_blocks.size(),
        plan.star_rules.size(), plan.tasks.size());
}

void describe_clumps(const mws::survey::ClumpState::Tracer& tracer) {
    constexpr std::size_t block = mws::kernels::LineValues::size;
    fmt::print("Clumps: {} patches, {} blocks of modes; points of counts:",
               tracer.modes->grid.size(), tracer.amplitudes.size());
    for (const auto& part : tracer.parts) {
        std::uint64_t rows = 0;
        std::uint64_t blocks = 0;
        for (const auto& task : part.lines->counts.tasks) {
            for (const auto& own : task) {
                rows += rows_in(own.runs);
                ++blocks;
            }
        }
        fmt::print(" {} on {} lines for {};", block * rows, block * blocks, part.name);
    }
    fmt::print("\n");
}

void measure(const char* path, int vectors, std::span<const std::string> cpu_path) {
    const mws::Warn ignore = [](const std::string& /*message*/) {};
    const mws::survey::Survey model = read_survey_file(path, ignore, mws::survey::Sources{});
    const mws::survey::Evaluator on_all(model, read_stars(model, ignore));
    const auto evaluator = on_all.with_cpu(
        std::make_shared<mws::kernels::CpuBackend>(mws::kernels::choose_cpu_path(cpu_path), 1));
    const mws::Vector vector = vector_of(model);
    fmt::print("{} stars, {} values, {} path\n", evaluator.star_count(), vector.size(),
               evaluator.cpu().path().title);
    const mws::Gradient first = on_all.gradient(vector);
    if (first.result.failed()) {
        throw mws::InputError(first.result.warning);
    }
    std::ranges::for_each(first.plan.sums->tracers, describe);
    for (std::size_t at = 0; first.plan.clumps && at < first.plan.clumps->tracers.size(); ++at) {
        describe_clumps(first.plan.clumps->tracers[at]);
    }
    report_time("a plan", [&] {
        return mws::survey::Plan(evaluator.rate_model(), {}, evaluator.cpu()).finest;
    });
    report_time("ln L", [&] { return evaluator.evaluate(vector); });
    report_time("ln L and gradient", [&] { return evaluator.gradient(vector); });
    report_time("the same in floats", [&] { return evaluator.gradient(vector, 1); });
    report_time("the same with a new plan",
                [&] { return evaluator.for_search(model).gradient(vector, 1); });
    const auto searching = evaluator.for_search(model);
    report_time("a rough Fisher matrix", [&] { return searching.information(vector, true); });

    for (const mws::Vector& moved : near_vectors(on_all, vectors)) {
        const auto ln_l = [&](const mws::survey::Evaluator& own, mws::Quadrature quadrature) {
            return own.evaluate(moved, quadrature).search_likelihood * own.log_scale();
        };
        const double direct = ln_l(on_all, mws::Quadrature::full);
        // Bounds do not concern a likelihood, but a survey's own values must lie within them.
        mws::survey::Survey there = with_vector(model, moved);
        for_each_value(there, [](auto&, auto&, auto, mws::survey::Value& value) {
            value.min = value.max = std::nullopt;
        });
        const double fast = ln_l(on_all, mws::Quadrature::fast);
        fmt::print(
            "direct ln L {:.3f}; error {:.4f}, and {:.4f} with a plan of its own; floats add "
            "{:.4f}\n",
            direct, fast - direct, ln_l(on_all.with_model(there), mws::Quadrature::fast) - direct,
            on_all.gradient(moved, 1).result.search_likelihood * on_all.log_scale() - fast);
    }
}

}  // namespace

int main(int argc, char** argv) {
    try {
        if (argc != 3 && argc != 4) {
            throw mws::InputError("usage: survey_cost SURVEY VECTORS [CPU_PATH]");
        }
        measure(argv[1], std::stoi(argv[2]), std::vector<std::string>(argv + 3, argv + argc));
    } catch (const std::exception& error) {
        fmt::print(stderr, "{}\n", error.what());
        return 1;
    }
}
