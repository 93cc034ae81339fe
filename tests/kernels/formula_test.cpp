// Traced formulas and their derivatives, against the C library and finite differences.
#include <cmath>

#include "kernels/cpu_routines.hpp"
#include "tests/support/every_path.hpp"

namespace mws::kernels {
namespace {

double softplus(double x) { return std::log1p(std::exp(x)); }
double where_less(double a, double b, double then) { return a < b ? then : 0; }

/// It takes every operation that a line may have.
template <class Number>
Number mixture(Number a, Number b, Number x) {
    using std::abs, std::exp, std::log, std::max, std::min, std::sqrt;
    return exp(-a * x) * log(b + x * x) + sqrt(abs(a - x)) / (b + x) + softplus(a * x - b) -
           min(a, x) * max(b, x) + where_less(x, a, b * x);
}

constexpr double a = 0.9317;
constexpr double b = 1.7153;
constexpr std::size_t rows = Formula::chunk + 3;

double point_at(std::size_t row, std::size_t line) {
    return 0.05 + 0.1 * static_cast<double>(row) + 0.013 * static_cast<double>(line);
}

double total_at(double first, double second) {
    double total = 0;
    for (std::size_t at = 0; at < rows * LineValues::size; ++at) {
        total += mixture(first, second, point_at(at / LineValues::size, at % LineValues::size));
    }
    return total;
}

class Formulas : public testing::OnEveryPath {};

TEST_P(Formulas, GiveValuesAndDerivativesInBothPrecisions) {
    Tape tape;
    const Symbol found = mixture(tape.value(0), tape.value(1), tape.point(0));
    const Tape::Slope seed{found, 1};
    const std::vector<Tape::Slope> totals = tape.pulled_back({&seed, 1});
    const Formula formula = tape.compiled({{{found, 1}}, totals});
    const VectorFormula uniforms = tape.uniforms();

    std::vector<LineValues> points(rows);
    for (std::size_t at = 0; at < rows * LineValues::size; ++at) {
        points[at / LineValues::size].at[at % LineValues::size] =
            point_at(at / LineValues::size, at % LineValues::size);
    }
    for (const auto& [precision, error] :
         {std::pair{Precision::doubles, 1e-11}, {Precision::floats, 1e-5}}) {
        Workload workload{.totals = totals.size()};
        Routine& routine = workload.routines.emplace_back(precision);
        routine.apply(formula, rows, {routine.constant(points), routine.output(rows)},
                      {.tally = 0});
        routine.finish();
        const Arguments arguments{uniforms(std::array{a, b})};
        const Outcome outcome = backend()->run(workload, {&arguments, 1})[0];
        for (std::size_t at = 0; at < rows * LineValues::size; ++at) {
            const std::size_t row = at / LineValues::size;
            const std::size_t line = at % LineValues::size;
            ASSERT_NEAR(outcome.rows[row].at[line], mixture(a, b, points[row].at[line]), error);
        }

        // The totals are by what all lines share, and the host takes them on to the values.
        std::vector<Tape::Slope> seeds;
        seeds.reserve(totals.size());
        for (const Tape::Slope& total : totals) {
            seeds.push_back({total.by, outcome.totals[seeds.size()]});
        }
        const std::vector<Tape::Slope> by_values = tape.pulled_back(seeds);
        const auto slope_by = [&](std::size_t value) {
            return std::ranges::find(by_values, tape.value(value), &Tape::Slope::by)->slope;
        };
        const std::vector<double> slopes =
            tape.vector_formula(std::array{slope_by(0), slope_by(1)})(std::array{a, b});
        constexpr double step = 1e-7;
        EXPECT_NEAR(slopes[0], (total_at(a + step, b) - total_at(a - step, b)) / (2 * step), 1e-3);
        EXPECT_NEAR(slopes[1], (total_at(a, b + step) - total_at(a, b - step)) / (2 * step), 1e-3);
    }
}

MWS_ON_EVERY_PATH(Formulas);

}  // namespace
}  // namespace mws::kernels
