// Times a survey's evaluations on one thread, and compares the lattice with the stars.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <exception>

#include "bench/timing.hpp"
#include "common/random.hpp"
#include "separation/input/survey/survey_file.hpp"
#include "separation/likelihood/lattice_sums.hpp"
#include "separation/likelihood/survey/evaluator.hpp"

namespace {

using mws::report_time;

void measure(const char* path, int vectors) {
    const mws::Warn ignore = [](const std::string& /*message*/) {};
    const mws::survey::Survey model = read_survey_file(path, ignore, mws::survey::Sources{});
    const mws::survey::Evaluator on_all(model, read_stars(model, ignore));
    const auto evaluator = on_all.with_cpu(
        std::make_shared<mws::kernels::CpuBackend>(mws::kernels::choose_cpu_path(), 1));
    const mws::Vector vector = vector_of(model);
    std::size_t tiles = 0;
    const std::function<void(const mws::survey::Branch&)> count_tiles = [&](const auto& branch) {
        tiles += branch.halves.empty() ? 1 : 0;
        std::ranges::for_each(branch.halves, count_tiles);
    };
    const mws::survey::RateModel rate_model(evaluator.catalogue(), model);
    for (const auto& population : evaluator.catalogue().populations()) {
        std::ranges::for_each(
            plan_of(rate_model, population, selection_weights_of(rate_model)).branches,
            count_tiles);
    }
    fmt::print("{} stars, {} values, {} lines, {} path\n", evaluator.star_count(), vector.size(),
               64 * tiles, evaluator.cpu().path().title);
    const auto information = on_all.information(vector);
    static_cast<void>(on_all.evaluate(vector));
    report_time("choosing the tiles", [&] { return evaluator.unresolved(vector); });
    report_time("ln L", [&] { return evaluator.evaluate(vector); });
    report_time("ln L and gradient", [&] { return evaluator.gradient(vector); });
    report_time("the Fisher matrix", [&] { return evaluator.information(vector); });
    report_time("a rough one", [&] { return evaluator.information(vector, true); });

    // Each free value moves by about its error, were all the others known.
    const mws::ParameterTable table = parameter_table(model);
    mws::Random random(1);
    for (int count = 0; count < vectors; ++count) {
        mws::Vector moved = vector;
        for (std::size_t row = 0; count > 0 && row < moved.size(); ++row) {
            const double stride = table[row].stride * table[row].warp.slope(moved[row]);
            moved[row] +=
                table[row].free
                    ? random.normal() * std::min(0.1 * stride, 1 / std::sqrt(information[row][row]))
                    : 0;
        }
        const double direct = on_all.evaluate(moved, mws::Quadrature::full).search_likelihood;
        fmt::print("ln L of the stars {:.3f}; the lattice's error {:.4f}\n",
                   direct * on_all.log_scale(),
                   (on_all.evaluate(moved).search_likelihood - direct) * on_all.log_scale());
    }
}

}  // namespace

int main(int argc, char** argv) {
    try {
        if (argc != 3) {
            throw mws::InputError("usage: survey_cost SURVEY VECTORS");
        }
        measure(argv[1], std::stoi(argv[2]));
    } catch (const std::exception& error) {
        fmt::print(stderr, "{}\n", error.what());
        return 1;
    }
}
