// A program written against release 2.1. It must keep compiling as it is.
// Usage: user PARAMETERS STARS PATH. Prints a results row, then what a fit, a mock and a sweep
// gave.
#include <cstdio>
#include <exception>
#include <iostream>
#include <memory>
#include <string>
#include <vector>

#include "separation/fit/bounds.hpp"
#include "separation/fit/fit.hpp"
#include "separation/fit/mock.hpp"
#include "separation/fit/sweep.hpp"
#include "separation/input/parameter_file.hpp"
#include "separation/input/star_file.hpp"
#include "separation/likelihood/evaluator.hpp"

namespace {

void print(const std::vector<double>& values) {
    for (const double value : values) {
        std::printf("%.17g ", value);
    }
}

void run(const std::string& parameters, const std::string& catalogue, const std::string& path) {
    const mws::Warn warn = [](const std::string& message) { std::cerr << message << '\n'; };
    mws::ParameterFile file = mws::read_parameter_file(parameters, {.modfit = true}, warn);
    const std::vector<mws::Star> stars = mws::read_star_file(catalogue, warn);
    const auto cpu =
        std::make_shared<mws::kernels::CpuBackend>(mws::kernels::choose_cpu_path({&path, 1}), 2);
    const mws::Evaluator evaluator(file.model, stars, {.cpu = cpu});
    const mws::Vector vector = mws::vector_of(file.model);

    const mws::Result result = evaluator.evaluate(vector);
    print({result.search_likelihood});
    print(result.integrals);
    print(result.likelihoods);

    std::printf("\nfit ");
    mws::set_free(file.search, file.model, "q", false);
    print(mws::fit(evaluator, stars, file.search, {.strategy = mws::Strategy::local}).vector);

    std::printf("\nsweep ");
    const std::vector<mws::SweepAxis> axes{{"q", 0.5, 0.7, 3}};
    print(mws::sweep(evaluator, vector, axes).search_likelihoods);

    std::printf("\nmock\n%s",
                mws::format_star_file(mws::draw_mock(file.model, 5, 1).stars).c_str());
}

}  // namespace

int main(int argc, char** argv) {
    try {
        const std::vector<std::string> words(argv, argv + argc);
        run(words.at(1), words.at(2), words.at(3));
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
