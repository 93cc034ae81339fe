// Scores random vectors of random workunits with both quadratures, and reports the worst
// differences. It fails if any is past what docs/fast-quadrature.md promises.

#include <fmt/format.h>

#include <cstdint>
#include <exception>
#include <string>

#include "tests/support/random_workunit.hpp"

namespace {

struct Worst {
    const char* name;
    double allowed;
    double value = 0;
    std::uint64_t seed = 0;
    std::uint64_t past = 0;

    void note(double difference, std::uint64_t at_seed, int vector) {
        if (!(difference <= allowed)) {
            ++past;
            fmt::print("seed {}, vector {}: {} differs by {:.2g}\n", at_seed, vector, name,
                       difference);
        }
        if (difference > value) {
            value = difference;
            seed = at_seed;
        }
    }
};

int compare(std::uint64_t vectors, double points, std::uint64_t first_seed) {
    constexpr int vectors_per_workunit = 10;
    constexpr std::size_t stars = 500;
    const mws::EvaluatorSettings settings{.cpu = std::make_shared<mws::kernels::CpuBackend>()};
    Worst worst[] = {{"integral", 1e-12},
                     {"search_likelihood", 1e-12},
                     {"component likelihood", 1e-9},
                     {"failure", 0},
                     {"more points", 0}};
    std::uint64_t scored = 0;
    for (std::uint64_t seed = first_seed; (seed - first_seed) * vectors_per_workunit < vectors;
         ++seed) {
        mws::testing::RandomWorkunits random(seed);
        const mws::Model model = random.model(points);
        const mws::testing::Comparison comparison(model, random.stars(model, stars), settings);
        for (int vector = 0; vector < vectors_per_workunit; ++vector) {
            const auto found = comparison.of(random.vector(model));
            scored += found.scored ? 1 : 0;
            worst[0].note(found.integral, seed, vector);
            worst[1].note(found.search_likelihood, seed, vector);
            worst[2].note(found.component_likelihood, seed, vector);
            worst[3].note(found.failure ? 1 : 0, seed, vector);
            worst[4].note(found.more_points ? 1 : 0, seed, vector);
        }
    }
    fmt::print("{} vectors, {} scored, grids of about {:.0e} points, {} path\n", vectors, scored,
               points, settings.cpu->path().title);
    std::uint64_t past = 0;
    for (const Worst& row : worst) {
        fmt::print("{:22} worst {:8.2g} (seed {}), {} past {}\n", row.name, row.value, row.seed,
                   row.past, row.allowed);
        past += row.past;
    }
    return past == 0 && scored > 0 ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) {
    try {
        return compare(argc > 1 ? std::stoull(argv[1]) : 10'000,
                       argc > 2 ? std::stod(argv[2]) : 2e7, argc > 3 ? std::stoull(argv[3]) : 1);
    } catch (const std::exception& error) {
        fmt::print(stderr, "{}\nusage: fast_against_full [VECTORS [GRID_POINTS [FIRST_SEED]]]\n",
                   error.what());
        return 2;
    }
}
