// Times the parts of an evaluation on one thread, each as the least of many repeats.

#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <numbers>
#include <string>

#include "bench/timing.hpp"
#include "separation/input/parameter_file.hpp"
#include "separation/input/star_file.hpp"
#include "separation/likelihood/evaluator.hpp"

namespace {

using mws::report_time;

void measure(const char* parameters, const char* catalogue, const mws::ModelOptions& options) {
    const mws::Warn ignore = [](const std::string& /*message*/) {};
    const mws::Model model = mws::read_parameter_file(parameters, options, ignore).model;
    const mws::Vector vector = mws::vector_of(model);
    const auto stars = mws::read_star_file(catalogue, ignore);
    const auto one_star = std::span(stars).first(1);
    const mws::EvaluatorSettings settings{
        .cpu = std::make_shared<mws::kernels::CpuBackend>(mws::kernels::choose_cpu_path(), 1)};
    const mws::Evaluator evaluator(model, stars, settings);
    const mws::Evaluator integrals(model, one_star, settings);

    fmt::print("{} stars, {} path; points a component:", stars.size(), settings.cpu->path().title);
    for (const auto points : evaluator.evaluate(vector).points) {
        fmt::print(" {}", points);
    }
    fmt::print("\n");
    report_time("read the stars", [&] { return mws::read_star_file(catalogue, ignore); });
    report_time("set up grid and stars", [&] { return mws::Evaluator(model, stars, settings); });
    report_time("set up the grid", [&] { return mws::Evaluator(model, one_star, settings); });
    report_time("set up the grid, build rules and integrate",
                [&] { return mws::Evaluator(model, one_star, settings).evaluate(vector); });
    report_time("integrals", [&] { return integrals.evaluate(vector); });
    report_time("every result", [&] { return evaluator.evaluate(vector); });
    report_time("search_likelihood", [&] { return evaluator.evaluate(vector, {false}); });
    report_time("search_likelihood and gradient", [&] { return evaluator.gradient(vector); });
    for (const double nats : {1.0, 0.3}) {
        const double rough = nats / (static_cast<double>(stars.size()) * std::numbers::ln10);
        report_time(fmt::format("the same, allowed {} in ln L", nats).c_str(),
                    [&] { return evaluator.gradient(vector, rough); });
    }
    const mws::Result result = evaluator.evaluate(vector);
    report_time("the Fisher matrix",
                [&] { return evaluator.information(vector, result.integrals); });
}

}  // namespace

int main(int argc, char** argv) {
    try {
        if (argc < 3) {
            throw mws::InputError("usage: evaluator_cost PARAMETERS STARS [-f] [-y]");
        }
        const auto has = [&](const std::string& flag) {
            return std::find(argv + 3, argv + argc, flag) != argv + argc;
        };
        measure(argv[1], argv[2], {.modfit = has("-f"), .newbg = has("-y")});
    } catch (const std::exception& error) {
        fmt::print(stderr, "{}\n", error.what());
        return 1;
    }
}
