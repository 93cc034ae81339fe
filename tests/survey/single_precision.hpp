// What single precision must keep of double precision, on any back end.
#pragma once

#include <fmt/format.h>

#include <random>

#include "tests/survey/small_survey.hpp"

namespace mws::survey {

/// It allows floats for any number of stars.
inline constexpr double loose_tolerance = 1;

/// A stream 15 kpc away across `candle_field`, and a round cloud of so many stars.
inline std::string stream_text(double width, double depth) {
    return fmt::format(
        "{{ kind = 'track', pole = {{ 170, 5 }}, origin = {{ 80, 0 }}, knots = {{ -68, -58, -48 "
        "}}, "
        "ln_density = {}, distance = 15, width = {}, depth = {} }}",
        1 - std::log(width * depth), width, depth);
}
inline std::string cloud_text(double stars, double sigma, double distance = 15) {
    return fmt::format(
        "{{ kind = 'cloud', ln_density = {}, l = 75, b = 57, distance = {}, sigma = {} }}",
        std::log(stars / 15.75 / std::pow(sigma, 3)), distance, sigma);
}

/// The survey's own vector, and others whose values each lie within an error of that.
inline std::vector<Vector> vectors_near(const Evaluator& evaluator, std::size_t count) {
    const ParameterTable table = evaluator.parameters();
    std::vector<Vector> vectors(count, vector_of(evaluator.survey()));
    const std::vector<Vector> information = evaluator.information(vectors[0]);
    std::mt19937 random(1);
    std::uniform_real_distribution<double> share(-1, 1);
    for (Vector& vector : std::span(vectors).subspan(1)) {
        for (std::size_t row = 0; row < table.size(); ++row) {
            const double error = 1 / std::sqrt(std::abs(information[row][row]));
            const double step = std::min(error, 0.01 * std::abs(vector[row]));
            vector[row] += table[row].free ? share(random) * step : 0;
        }
    }
    return vectors;
}

/// Differences of ln L, gradients and the Fisher matrix, against the CPU's doubles.
inline void expect_close_to_doubles(const Evaluator& single, const Evaluator& exact,
                                    std::size_t count = 4) {
    const double scale = exact.log_scale();
    const ParameterTable table = exact.parameters();
    const std::vector<Vector> vectors = vectors_near(exact, count);
    const std::vector<Vector> information = exact.information(vectors[0]);
    const std::vector<Gradient> expected = exact.gradient_many(vectors);
    const std::vector<Gradient> found = single.gradient_many(vectors, loose_tolerance);
    const std::vector<Result> values =
        single.evaluate_many(vectors, Detail{.tolerance = loose_tolerance});
    const auto miss = [&](const Result& result, std::size_t at) {
        return (result.search_likelihood - expected[at].result.search_likelihood) * scale;
    };
    // Doubles would pass all that follows.
    EXPECT_NE(miss(found[0].result, 0), 0);
    for (std::size_t at = 0; at < count; ++at) {
        ASSERT_FALSE(expected[at].result.failed()) << expected[at].result.warning;
        EXPECT_NEAR(miss(found[at].result, at), miss(found[0].result, 0), 0.03);
        EXPECT_NEAR(miss(values[at], at), miss(values[0], 0), 0.03);
        for (std::size_t row = 0; row < vectors[0].size(); ++row) {
            if (table[row].free) {
                EXPECT_NEAR(found[at].derivatives[row] * scale,
                            expected[at].derivatives[row] * scale,
                            0.1 * std::sqrt(std::abs(information[row][row])) + 1e-2)
                    << table[row].name;
            }
        }
    }
    const auto rough = single.for_search(single.survey()).information(vectors[0], true);
    const auto reference = exact.information(vectors[0], true);
    for (std::size_t row = 0; row < rough.size(); ++row) {
        if (table[row].free) {
            EXPECT_NEAR(rough[row][row], reference[row][row], 0.05 * reference[row][row] + 0.01)
                << table[row].name;
        }
    }
}

}  // namespace mws::survey
