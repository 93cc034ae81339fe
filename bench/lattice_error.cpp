// Compares the lattice with the stars, near a model's own vector and at random ones.

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <exception>
#include <numbers>
#include <string>

#include "common/random.hpp"
#include "separation/input/parameter_file.hpp"
#include "separation/input/star_file.hpp"
#include "separation/likelihood/evaluator.hpp"
#include "separation/model/parameters.hpp"

namespace {

/// Every value moves by about its error.
mws::Vector near(const mws::ParameterTable& table, mws::Random& random) {
    const mws::Vector own = column(table, &mws::Parameter::value);
    mws::Vector vector = own;
    for (std::size_t at = 0; at < table.size(); ++at) {
        vector[at] =
            std::min(table[at].limit.max, own[at] + table[at].scale(own) * random.normal());
    }
    return vector;
}

/// One stream is replaced by one with a sigma from 0.1 to 25, and a weight that suits that.
mws::Vector changed(mws::Model model, mws::Random& random) {
    const mws::Range& mu = model.areas.front().mu;
    const double sigma = 0.1 * std::pow(250, random.uniform());
    model.streams[random.below(model.streams.size())] = {std::log(sigma) - random.uniform(1, 5),
                                                         random.uniform(mu.min, mu.max),
                                                         random.uniform(2, 60),
                                                         std::acos(random.uniform(-1, 1)),
                                                         random.uniform(0, std::numbers::pi),
                                                         sigma};
    return mws::vector_of(model);
}

void compare(const char* title, const mws::Evaluator& evaluator,
             const std::vector<mws::Vector>& vectors, const std::vector<mws::Result>& exact,
             double nats) {
    const double log_scale = static_cast<double>(evaluator.star_count()) * std::numbers::ln10;
    std::vector<double> errors;
    std::vector<double> times;
    for (std::size_t at = 0; at < vectors.size(); ++at) {
        const double value =
            evaluator.evaluate(vectors[at], {false, nats / log_scale}).search_likelihood;
        const auto start = std::chrono::steady_clock::now();
        const double again =
            evaluator.gradient(vectors[at], nats / log_scale).result.search_likelihood;
        times.push_back(
            std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
                .count());
        const double truth = exact[at].search_likelihood;
        errors.push_back(log_scale * (std::abs(again - truth) > std::abs(value - truth)
                                          ? again - truth
                                          : value - truth));
    }
    const auto [lowest, highest] = std::ranges::minmax(errors);
    std::ranges::transform(errors, errors.begin(), [](double error) { return std::abs(error); });
    std::ranges::sort(errors);
    std::ranges::sort(times);
    const std::size_t middle = vectors.size() / 2;
    const std::size_t most = vectors.size() * 9 / 10;
    fmt::print("{:8}{:8.3f}{:9.4f}{:9.4f}{:9.4f}{:9.4f}{:9.3f}{:9.3f}\n", title, nats,
               errors[middle], errors[most], errors.back(), highest - lowest, times[middle],
               times[most]);
}

void measure(const char* parameters, const char* catalogue, std::size_t count) {
    const mws::Warn ignore = [](const std::string& /*message*/) {};
    const mws::Model model = mws::read_parameter_file(parameters, {.modfit = true}, ignore).model;
    const mws::Evaluator evaluator(
        model, mws::read_star_file(catalogue, ignore),
        {.cpu = std::make_shared<mws::kernels::CpuBackend>(mws::kernels::choose_cpu_path(), 1)});
    const mws::ParameterTable table = mws::parameter_table(model, {}, evaluator.star_count());
    mws::Random random(1);
    fmt::print(
        "{:16}{:^36}{:^18}\nvectors  allowed   median      90%    worst   spread   median      "
        "90%\n",
        "", "error in ln L", "gradient, ms");
    for (const bool is_near : {true, false}) {
        std::vector<mws::Vector> vectors(count);
        std::ranges::generate(
            vectors, [&] { return is_near ? near(table, random) : changed(model, random); });
        const std::vector<mws::Result> exact = evaluator.evaluate_many(vectors, {false});
        for (const double nats : {8.0, 1.0, 0.3, 0.1, 0.02}) {
            compare(is_near ? "near" : "changed", evaluator, vectors, exact, nats);
        }
    }
}

}  // namespace

int main(int argc, char** argv) {
    try {
        if (argc != 4) {
            throw mws::InputError("usage: lattice_error PARAMETERS STARS VECTORS (with --modfit)");
        }
        measure(argv[1], argv[2], std::stoul(argv[3]));
    } catch (const std::exception& error) {
        fmt::print(stderr, "{}\n", error.what());
        return 1;
    }
}
